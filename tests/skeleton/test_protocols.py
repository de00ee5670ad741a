from itertools import compress

import pytest

from harray.errors import InputError
from harray.skeleton.datasets.ntu_classes import class_name, people_in
from harray.skeleton.datasets.ntu_names import ClipName, read_exclusions
from harray.skeleton.datasets.ntu_protocols import split
from harray.skeleton.datasets.synthetic import clip_names

SCENES = {  # setup, camera, subject
    "trains in both": (2, 2, 1),
    "tests in both": (1, 1, 3),
    "subject trains": (1, 1, 38),
    "view trains": (2, 3, 40),
    "new subject trains": (18, 2, 45),
    "new subject tests": (19, 1, 41),
}
NAMES = {str(ClipName(*s, 1, action)): scene for scene, s in SCENES.items() for action in (1, 2)}


@pytest.mark.parametrize(
    ("protocol", "train", "test"),
    [
        ("xsub", [0, 2], [1, 3]),
        ("xview", [0, 3], [1, 2]),
        ("xsubview", [0], [1]),
        ("xsub120", [0, 2, 4], [1, 3, 5]),
        ("xset120", [0, 3, 4], [1, 2, 5]),
    ],
)
def test_each_protocol_by_hand(protocol, train, test):
    found, scenes = split(protocol, list(NAMES)), list(SCENES)
    assert {NAMES[name] for name in compress(NAMES, found.train)} == {
        scenes[index] for index in train
    }
    assert {NAMES[name] for name in compress(NAMES, found.test)} == {
        scenes[index] for index in test
    }
    assert any("left out 4 others" in note for note in found.notes) == ("120" not in protocol)


def test_an_empty_side_is_refused():
    with pytest.raises(InputError, match="xsub has no test clip"):
        split("xsub", list(NAMES)[:2])


def test_the_official_list_reads_as_published(tmp_path):
    (tmp_path / "list").write_bytes(
        b"302 of the samples\r\nare missing.\r\n\r\nS001C002P005R002A008\r\n"
    )
    assert read_exclusions(tmp_path / "list") == {"S001C002P005R002A008"}


def test_classes():
    assert (class_name(1), class_name(43), class_name(121)) == ("drink water", "falling", "A121")
    assert [action for action in range(1, 62) if people_in(action) == 2] == list(range(50, 61))


def test_synthetic_names_are_distinct_and_split_like_ntu60():
    names = [str(name) for name in clip_names(56_880)]
    assert len(set(names)) == 56_880
    assert split("xsub", names).train.sum() == pytest.approx(40_320, rel=0.02)
    assert split("xview", names).train.sum() == 37_920
