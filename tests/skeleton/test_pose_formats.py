import json
import os
import pickle
import re

import numpy as np
import pytest

from benchmarks import pose_files
from harray.errors import InputError
from harray.skeleton import Layout, ingest, read_ntu, read_poses
from harray.skeleton.layouts.known import BODY25, COCO17, HAND21, HOLISTIC75, KINECT2, KNOWN
from tests.skeleton.clips import one_person_text, standing
from tests.skeleton.poses import coco_clips
from tests.support import ROOT, write

CLIP = coco_clips([0])[0][0][:12]
PAIR = np.concatenate([CLIP, CLIP[::-1] + np.float32([400, 0, 0])], axis=1)
TABLE = "frame,nose_x,nose_y,tail_x,tail_y\n0,1.5,2.25,3,4\n1,1.75,2.5,3.5,4\n2,2,3,4,5.5\n"
TABLE_JOINTS = [[[1.5, 2.25], [3, 4]], [[1.75, 2.5], [3.5, 4]], [[2, 3], [4, 5.5]]]


def in_pixels(writer, joints):
    return (
        joints * [640, 480, 1]
        if writer in (pose_files.ultralytics, pose_files.mediapipe)
        else joints
    )


@pytest.mark.parametrize("writer", pose_files.WRITERS)
def test_each_format_gives_back_the_clip_with_its_gaps(writer, tmp_path):
    clip = CLIP.copy()
    clip[3, 0, 9], clip[5] = (17, 23, 0.01), np.nan
    found = read_poses(writer(tmp_path / "take", clip), "coco17")
    clip[3, 0, 9] = np.nan
    assert (found.frame_count, found.layout) == (12, COCO17)
    np.testing.assert_allclose(in_pixels(writer, found.joints), clip, atol=0.01)


@pytest.mark.parametrize("writer", pose_files.WRITERS)
def test_the_file_tells_its_layout(writer, tmp_path):
    layout = {pose_files.openpose: BODY25, pose_files.mediapipe: HOLISTIC75}.get(writer, COCO17)
    assert read_poses(writer(tmp_path / "take", CLIP)).layout == layout


@pytest.mark.parametrize(
    "writer", [w for w in pose_files.WRITERS if w.__name__ not in ("mediapipe", "deeplabcut")]
)
def test_people_in_any_order_are_tracked(writer, tmp_path):
    shuffled = PAIR.copy()
    shuffled[[2, 3, 7]] = PAIR[[2, 3, 7], ::-1]
    found = read_poses(writer(tmp_path / "take", shuffled), "coco17").joints
    np.testing.assert_allclose(in_pixels(writer, found), PAIR, atol=0.01)


@pytest.mark.parametrize("after", ["{id}", "0.9 {id}"])
def test_ultralytics_track_ids_are_kept(after, tmp_path):
    for number, file in enumerate(
        sorted(pose_files.ultralytics(tmp_path / "v", PAIR[:3]).rglob("*.txt"))
    ):
        ids = (7, 3) if number < 2 else (3, 7)
        lines = zip(file.read_text().splitlines(), ids, strict=True)
        file.write_text("".join(f"{line} {after.format(id=id)}\n" for line, id in lines))
    found = read_poses(tmp_path / "v")
    assert found.body_ids == (7, 3) and found.rows.tracks.tolist() == [0, 1, 0, 1, 1, 0]


def test_mmposes_demo_file_names_its_joints_and_may_hold_nan(tmp_path):
    frames = [
        {"frame_id": n, "instances": [{"keypoints": [[1, 2], [3, x]]}]}
        for n, x in ((1, 4), (2, np.nan), (4, 5))
    ]
    about = {"keypoint_id2name": {"0": "snout", "1": "tail"}}
    found = read_poses(
        write(tmp_path / "r.json", json.dumps({"meta_info": about, "instance_info": frames}))
    )
    assert (found.layout.names, found.frame_count, found.rows.frames.tolist()) == (
        ("snout", "tail"),
        4,
        [0, 3],
    )


def test_mediapipes_hands_are_kept_and_can_be_read_alone(tmp_path):
    rows = np.random.default_rng(0).uniform(0.2, 1, (11, 1662))
    for number, row in enumerate(rows):
        np.save(tmp_path / f"{number}.npy", row)
    left = rows[:, -126:-63].reshape(11, 21, 3)
    np.testing.assert_allclose(read_poses(tmp_path).joints[:, 0, 33:54], left, rtol=1e-6)
    assert read_poses(tmp_path, "hand21").layout == HAND21
    assert read_poses(tmp_path, "mediapipe33").joints.shape == (11, 1, 33, 3)


@pytest.mark.parametrize(
    "text",
    [
        TABLE.replace(",", ";").replace(".", ","),
        TABLE.replace(",", "\t"),
        TABLE.replace(",", "  "),
        TABLE.replace(",", ", "),
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        TABLE.replace("\n", "\r"),
        TABLE.replace("\n", ",\n"),
        "Take 3, morning\n\n" + TABLE + ",,,,\n\n",
        re.sub(r"[^,\n]+", lambda cell: f'"{cell[0].replace(".", ",")}"', TABLE),
        TABLE.replace("nose_x,nose_y,tail_x,tail_y", "Nose X,Nose Y,xTail,yTail"),
        TABLE.replace("frame", "time").replace("\n1,", "\n0.033,").replace("\n2,", "\n0.067,"),
        "Report,,,,\n" + TABLE.replace("_y\n", "_y\n,px,px,px,px\n").replace("\n1,", "\n,,,,\n1,"),
        TABLE + "1,1.75,2.5,3.5,4\n",
        "".join(f"{line},note\n" for line in TABLE.splitlines()),
    ],
)
def test_a_table_as_it_is_really_saved(text, tmp_path):
    assert read_poses(write(tmp_path / "t.csv", text)).joints[:, 0, :, :2].tolist() == TABLE_JOINTS


@pytest.mark.parametrize("first", ["", "frame", "unnamed frame"])
@pytest.mark.parametrize("names", ["x{0},y{0},z{0}", "{0}_x,{0}_y,{0}_z", None])
def test_numbered_and_unnamed_columns(first, names, tmp_path):
    joints = standing(6)
    rows = np.column_stack([np.arange(6), joints.reshape(6, -1)])[:, 0 if first else 1 :]
    header = [first.replace("unnamed frame", "")] * bool(first) + [
        (names or "").format(j) for j in range(25)
    ]
    np.savetxt(tmp_path / "t.csv", rows, delimiter=",", header=",".join(header) if names else "")
    np.testing.assert_array_equal(read_poses(tmp_path / "t.csv", "kinect2").joints[:, 0], joints)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE.replace("2.5", "2.5cm"), "line 3: '2.5cm' in column 3 is not a number"),
        (TABLE.replace(",3.5,4", ",3.5"), "line 3 has 4 cells"),
        (TABLE.replace("2.5", "2,5"), "line 3 has 6 cells"),
        (TABLE.replace(",", "\t").replace("2.5", "1,250"), "line 3: '1,250'"),
        ("x0;y0;x1;y1\n998;5;6;7\n1,002;5;6;8\n", "line 3: '1,002'"),
        (TABLE.replace("\n1,", "\n,"), "row 2 has no frame"),
        (TABLE.replace("tail_y", "paw_y"), "no column for the y of joint tail"),
        (TABLE.replace("\n2,", "\n99999999,"), "limit"),
        (TABLE.encode("utf-16"), "UTF-8"),
        ("video,x0,y0,x1,y1\na,1,2,3,4\na,1,2,3,5\nb,1,2,3,4\n", "names several clips"),
        ("dear diary\n", "not a table of poses"),
        ('{"people": [{"pose_keypoints_2d": [1, "2", 3]}]}', "not all numbers"),
        ('[{"frame_id": 0, "instances": [{"keypoints": [[1, 2]', "not whole JSON"),
        ('{"images": []}', "neither OpenPose's JSON nor MMPose's"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 45 else "",
)
def test_bad_text_is_named(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_poses(write(tmp_path / "t.csv", text))


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ((9, 25, 3), "may be kinect2 or body25"),
        ((9, 20, 3), "may be kinect1 or leap20"),
        ((9, 13, 2), "no known layout has 13 joints .*coco17 17"),
        ((3, 9, 17), "its shape is"),
    ],
)
def test_an_array_that_does_not_tell_its_layout_gets_the_choices(shape, message, tmp_path):
    np.save(tmp_path / "a.npy", np.random.default_rng(0).normal(size=shape))
    with pytest.raises(InputError, match=message):
        read_poses(tmp_path / "a.npy")


def test_an_empty_row_is_a_frame_and_a_joint_may_lack_a_confidence(tmp_path):
    text = "x0,y0,c0,x1,y1,x2,y2\n1,2,0.1,3,4,5,6\n,,,,,,\n1,2,0.5,3,4,5,6\n,,,,,,\n"
    found = read_poses(write(tmp_path / "t.csv", text), Layout(parts={"all": range(3)}))
    np.testing.assert_equal(found.joints[:, 0, :, 2], [[np.nan, 1, 1], [np.nan] * 3, [0.5, 1, 1]])


def test_ntus_text_reads_as_with_read_ntu(tmp_path):
    file = write(tmp_path / "take.txt", one_person_text(standing(4)))
    np.testing.assert_array_equal(read_poses(file).joints, read_ntu(file).joints)
    assert read_poses(file).layout == KINECT2


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
@pytest.mark.parametrize("kind", ["<f2", ">f4", "<f8"])
def test_a_pickle_of_each_protocol(protocol, kind, tmp_path):
    clip = np.asfortranarray(PAIR).astype(kind)
    file = pose_files.pyskl(tmp_path / "a.pkl", [np.str_("a")], [clip], [np.int64(3)], {}, protocol)
    np.testing.assert_array_equal(read_poses(file).joints, np.float32(clip))


class Command:
    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        return os.mkdir, (str(self.file),)


def test_a_pickle_runs_nothing_and_holds_only_numbers(tmp_path):
    def refusal(content):
        with pytest.raises(InputError) as raised:
            read_poses(write(tmp_path / "a.pkl", content))
        return str(raised.value)

    assert "posix.mkdir" in refusal(pickle.dumps({"annotations": [Command(tmp_path / "ran")]}))
    assert "not one of numbers" in refusal(pickle.dumps({"keypoint": np.array([[[[{}]]]])}))
    assert "not a whole pickle" in refusal(b"\x80\x04}r\xff\xff\xff\x7f.")  # a memo of 16 GB
    np.save(tmp_path / "a.npy", np.array([Command(tmp_path / "ran")]))
    with pytest.raises(InputError, match="objects"):
        read_poses(tmp_path / "a.npy")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("suffix", ["npy", "npz", "csv", "json", "txt", "pkl"])
def test_a_file_beyond_the_limit_is_refused_unread(suffix, tmp_path):
    os.truncate(file := write(tmp_path / f"huge.{suffix}", ""), 17 << 30)
    with pytest.raises(InputError, match="limit"):
        read_poses(file)
    with pytest.raises(InputError, match="limit"):
        ingest([file, file.parent], tmp_path / "data")


@pytest.mark.parametrize(
    "writer", [pose_files.openpose, pose_files.ultralytics, pose_files.mediapipe]
)
def test_frames_numbered_beyond_the_limit_are_refused(writer, tmp_path):
    last = sorted(writer(tmp_path / "v", CLIP[:3]).rglob("*.*"))[-1]
    last.rename(last.with_name(re.sub(r"\d+", "99999999", last.name)))
    with pytest.raises(InputError, match="limit of 10,000,000 frames"):
        read_poses(tmp_path / "v")


@pytest.mark.parametrize("writer", [pose_files.csv, pose_files.mmpose, pose_files.openpose])
def test_a_crowd_beyond_the_limit_is_refused(writer, tmp_path):
    crowd = CLIP[:1] + np.arange(300, dtype=np.float32)[:, None, None] * [9, 0, 0]
    with pytest.raises(InputError, match="limit of 256 people"):
        read_poses(writer(tmp_path / "v", crowd))


def test_a_layouts_file(tmp_path):
    described = {"joints": ["a", "b", "c"], "parts": {"all": [["a", "b"], "c"]}, "third": "depth"}
    np.save(tmp_path / "a.npy", CLIP[:, 0, 5:8])
    found = read_poses(tmp_path / "a.npy", write(tmp_path / "l.json", json.dumps(described)))
    assert found.layout.parts == {"all": ((0, 1), 2)} and found.confidence is None
    with pytest.raises(InputError, match="'d' is not among its joints"):
        read_poses(
            tmp_path / "a.npy", write(tmp_path / "l.json", json.dumps(described | {"spine": "d"}))
        )


def test_the_manual_lists_each_layouts_joints():
    manual = (ROOT / "docs" / "layouts.md").read_text()
    for name, layout in KNOWN.items():
        listed = ", ".join(f"{joint} {own}" for joint, own in enumerate(layout.names))
        assert f"| `{name}` |" in manual and (listed in manual or layout is HOLISTIC75)
