import io
import os
import shutil

import numpy as np
import openpyxl
import pytest

from benchmarks import pose_files
from harray import skeleton
from harray.errors import InputError
from harray.runtime.storage.locations import Location
from harray.skeleton.clips.clip import Span
from harray.skeleton.datasets.label_table import read_labels
from harray.skeleton.datasets.labels import Description
from tests.skeleton.clips import standing
from tests.skeleton.poses import coco_clips
from tests.support import write

CLIP = coco_clips([0])[0][0][:6]
TABLE = "file,label,group,split\na.npy,café,ann,train\nb.npy,NA,07,test\n"
SPANS = "file,label,start,end\na,wave,0,3\na,bow,3,6\nb,,,\n"


def workbook(*tables):
    book, sink = openpyxl.Workbook(), io.BytesIO()
    for table in tables:
        sheet = book.create_sheet()
        for line in table.splitlines():
            sheet.append(line.split(","))
    book.save(sink)
    return sink.getvalue()


def labels_in(content, folder):
    return read_labels(Location.of(write(folder / "labels.csv", content)))


def described(data):
    found = skeleton.load_clips(data)
    return dict(zip(found.names.tolist(), found.labels.tolist(), strict=True))


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + TABLE.replace(",", ";").replace("\n", "\r\n"),
        "sep=,\nMy labels,,,\n\n" + TABLE + ",,,\n",
        TABLE.replace(",", "\t"),
        TABLE.replace(",", " , ").replace("train", "TRAIN"),
        TABLE.replace("file,label,group", "File Name,Class,Subject"),
        TABLE.replace("é", "e\u0301") + TABLE,
        workbook(TABLE),
    ],
    ids=range(7),
)
def test_a_table_as_spreadsheets_save_it(content, tmp_path):
    assert labels_in(content, tmp_path) == {
        "a.npy": Description("café", "ann", "train"),
        "b.npy": Description("NA", "07", "test"),
    }


def test_spans_and_a_recording_without_any(tmp_path):
    found = labels_in(SPANS.replace("3,6", "3.0,6.0E+00").replace("wave", "wave\xa0"), tmp_path)
    assert [each.spans for each in found.values()] == [(Span(0, 3, "wave"), Span(3, 6, "bow")), ()]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TABLE + "a.npy,tea,ann,train\n", "lines 2 and 4 give a.npy the labels 'café' and 'tea'"),
        (TABLE.replace("group", "label"), "two of its columns could be the label"),
        (workbook(TABLE, TABLE), "two of its sheets"),
        (TABLE.replace("café", "sit, then stand"), "line 2 has more cells"),
        (TABLE.replace("café", ""), "line 2 gives a.npy no label"),
        (TABLE.replace("train", "maybe"), "line 2: the split is train or test"),
        (TABLE.encode("cp1252"), "save it as CSV UTF-8"),
        ("a.npy,wave\n", "no line has the headings"),
        (SPANS.replace("0,3", "3,0"), "line 2: the span does not end after it starts"),
        (SPANS.replace("3,6", "2,6"), "lines 2 and 3 overlap"),
        (SPANS.replace("3,6", "3,6.5"), "line 3: the end is a frame's number"),
        (SPANS.replace("3,6", '3,"1,000"'), "line 3: the end is a frame's number"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_bad_table_is_named(content, message, tmp_path):
    with pytest.raises(InputError, match=message):
        labels_in(content, tmp_path)


@pytest.mark.parametrize(
    "writer", [pose_files.npy, pose_files.openpose, pose_files.ultralytics, pose_files.mediapipe]
)
def test_folders_give_labels_and_splits_also_in_a_zip(writer, tmp_path):
    names = ["train/wave/1", "train/wave/2", "train/bow/1", "test/wave/1"]
    for name in names:
        writer(tmp_path / "set" / name, CLIP)
    write(tmp_path / "set" / "README.txt", "hello")
    skeleton.ingest(tmp_path / "set", tmp_path / "data")
    assert described(tmp_path / "data") == {name: name.split("/")[1] for name in names}
    assert skeleton.load_clips(tmp_path / "data").splits.tolist() == ["test", *["train"] * 3]
    zipped = shutil.make_archive(tmp_path / "set", "zip", tmp_path, "set")
    assert skeleton.ingest(zipped, tmp_path / "other")["classes"] == {"bow": 1, "wave": 3}


def test_files_of_several_formats_and_a_readme_in_one_folder(tmp_path):
    for name, writer in zip("abcd", (*pose_files.WRITERS[:3], pose_files.mmpose), strict=True):
        writer(tmp_path / "set" / "wave" / name, CLIP)
    write(tmp_path / "set" / "wave" / "README.txt", "hello")
    assert skeleton.ingest(tmp_path / "set", tmp_path / "data")["classes"] == {"wave": 4}


def test_several_videos_frames_in_one_folder(tmp_path):
    for label, video in (("wave", "a"), ("wave", "b"), ("bow", "c")):
        own = pose_files.openpose(tmp_path / video, CLIP)
        shutil.copytree(own, tmp_path / "set" / label, dirs_exist_ok=True)
    skeleton.ingest(tmp_path / "set", tmp_path / "data")
    assert described(tmp_path / "data") == {"bow/c": "bow", "wave/a": "wave", "wave/b": "wave"}


def test_a_table_finds_its_files_however_it_spells_them(tmp_path):
    for name in ("0012", "x/take", "y/take", "walk1DLC_resnet50_Jan1", "z/Run"):
        pose_files.csv(tmp_path / name, CLIP)
    table = "file,label\n12,a\nx\\take.csv,b\nC:\\videos\\y\\take.mp4,c\nwalk1.avi,d\n./run,e\n"
    skeleton.ingest(tmp_path, tmp_path / "data", labels=write(tmp_path / "labels.csv", table))
    assert "".join(described(tmp_path / "data").values()) == "adbce"


def test_ingesting_again_takes_new_labels_and_adds_no_clip_twice(tmp_path):
    for name in ("wave/1", "bow/2"):
        pose_files.npy(tmp_path / "set" / name, CLIP)
    skeleton.ingest(tmp_path / "set", tmp_path / "data")
    (tmp_path / "set" / "bow").rename(tmp_path / "set" / "nod")
    pose_files.npy(tmp_path / "set" / "wave" / "3", CLIP)
    again = skeleton.ingest(tmp_path / "set", tmp_path / "data")
    assert (again["new"], again["relabelled"], again["classes"]) == (1, 1, {"nod": 1, "wave": 2})
    assert skeleton.ingest(tmp_path / "set" / "wave", tmp_path / "data")["clips"] == 3


def test_another_clip_of_the_same_name_size_and_time_is_not_taken_for_a_moved_one(tmp_path):
    for batch, labels in (("first", ("wave", "bow")), ("second", ("nod", "kick"))):
        for shift, label in enumerate(labels, len(batch) * 2):
            os.utime(
                pose_files.npy(tmp_path / batch / label / "1", CLIP + np.float32([shift, 0, 0])),
                (9, 9),
            )
        result = skeleton.ingest(tmp_path / batch, tmp_path / "data")
    assert (result["clips"], result["relabelled"]) == (4, 0)


def test_mistakes_give_one_line(refused, tmp_path):
    def ingest(table=None):
        labels = ("--labels", write(tmp_path / "labels.csv", table)) if table else ()
        return refused("skeleton", "ingest", tmp_path / "set", "-o", tmp_path / "data", *labels)

    for name in ("a", "b"):
        pose_files.npy(tmp_path / "set" / name, CLIP)
    assert "a.npy has no label; put it into a folder" in ingest()
    assert "the labels name c.npy, which is not there" in ingest(TABLE + "c.npy,x,y,test\n")
    assert "b.npy has no label" in ingest(TABLE.partition("b.npy")[0])
    assert "ends past the 6 frames of a" in ingest(SPANS.replace("3,6", "3,7"))
    pose_files.npy(tmp_path / "set" / "b", standing(6)[:, None, :21])
    assert "mixed layouts" in (line := ingest(TABLE)) and "hand21 in 3D" in line
    pose_files.npy(tmp_path / "set" / "more" / "b", CLIP)
    assert "give its folder" in ingest(TABLE)
    assert not list(tmp_path.glob("data/*.parquet"))
