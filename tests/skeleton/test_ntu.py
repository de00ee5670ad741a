import numpy as np
import pytest

from harray.errors import InputError
from harray.skeleton import read_ntu
from harray.skeleton.clips.hidden import usable
from harray.skeleton.formats.ntu import parse_ntu
from harray.skeleton.formats.ntu_writer import ntu_text
from tests.skeleton.clips import one_person_text, skeleton_text, standing

PERSON = standing(3)
TEXT = one_person_text(PERSON)


@pytest.mark.parametrize("form", ["{!r}", "{:.7g}", "{:.4E}", "{:+.3f}", "{:.25f}"])
def test_numbers_equal_pythons_float(form):
    random = np.random.default_rng(0)
    values = random.normal(size=(40, 25, 3)) * 10.0 ** random.integers(-9, 6, (40, 25, 3))
    text = skeleton_text([[(1, body)] for body in values], number=form.format)
    expected = np.float32([float(form.format(value)) for value in values.ravel().tolist()])
    np.testing.assert_array_equal(parse_ntu(text).joints.ravel(), expected)


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.replace(b"\n", b"\r\n"),
        b"\xef\xbb\xbf" + TEXT,
        TEXT.replace(b"\n", b"  \n"),
        TEXT.replace(b"\n", b" \r\n\r\n"),
        TEXT.replace(b" ", b"\t"),
        TEXT.replace(b" ", b"   "),
        TEXT.rstrip(),
    ],
    ids=["CRLF", "BOM", "trailing", "blank lines", "tabs", "aligned", "no last newline"],
)
def test_files_as_people_save_them(saved, tmp_path):
    file = tmp_path / "é x.SKELETON"
    file.write_bytes(saved)
    np.testing.assert_array_equal(read_ntu(file).joints, PERSON[:, None])


def test_each_body_id_has_a_slot_and_frames_stay_aligned():
    first, second, third = 72057594037930243, 72057594037930244, 5
    frames = [
        [(first, PERSON[0])],
        [],
        [(second, PERSON[1]), (first, PERSON[2]), (third, PERSON[0])],
    ]
    clip = parse_ntu(skeleton_text(frames))
    assert clip.body_ids == (first, second, third)
    assert clip.joints.dtype == np.float32
    assert (~np.isnan(clip.joints[:, :, 0, 0])).tolist() == [[1, 0, 0], [0, 0, 0], [1, 1, 1]]
    np.testing.assert_array_equal(clip.joints[2], PERSON[[2, 1, 0]])


def test_two_bodies_with_one_id_stay_two():
    clip = parse_ntu(skeleton_text([[(0, PERSON[0]), (0, PERSON[1])]] * 2))
    np.testing.assert_array_equal(clip.joints, [PERSON[:2]] * 2)


def test_a_lost_joint_stays_where_it_was_and_a_lost_body_goes():
    joints = PERSON.copy()
    joints[1, 7], joints[2] = np.nan, np.nan
    clip = usable(parse_ntu(one_person_text(joints).replace(b"nan", b"NaN")).rows)
    assert clip.frames.tolist() == [0, 1]
    np.testing.assert_array_equal(clip.joints[1, 7], PERSON[0, 7])


def test_a_file_cut_anywhere_is_refused():
    for length in range(len(TEXT) - 1):
        with pytest.raises(InputError):
            parse_ntu(TEXT[:length])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT[: TEXT.index(b" 1 2 3")], "line 5: the file is cut short"),
        (TEXT.replace(b" 1 2 3 4 0", b"", 1), "line 5: expected a joint's twelve"),
        (TEXT.replace(b"\n25\n", b"\n20\n"), "line 4: expected the number of joints"),
        (TEXT + TEXT, "line 86: expected the end"),
        (b"<html>\n", "line 1: expected the number of frames"),
        (TEXT.decode().encode("utf-16"), "UTF-8"),
        (TEXT.replace(b"\n", b"\r"), "CR alone"),
        (b"\n", "empty"),
        (b"999999999\n", "limit"),
        (b"1\n99999\n", "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_name_the_line_and_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse_ntu(text)


def test_written_clips_read_back():
    joints = np.stack([PERSON, PERSON - np.float32([3, 0, 0])], axis=1)
    np.testing.assert_allclose(parse_ntu(ntu_text(joints, 4)).joints, joints, atol=1e-6)
