import gzip
import json
import os
import subprocess
import tarfile
import zipfile

import pytest

from harray import skeleton
from tests.skeleton.clips import labelled, one_person_text, skeleton_text, standing
from tests.support import HARRAY, without_privileges, write

TEXT = one_person_text(standing(5))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    file = tmp_path_factory.mktemp("predict") / "model"
    skeleton.KeyPoseClassifier(k=2).fit(*labelled([1, 2], range(4))).save(file)
    return file


def names(result, key="predictions"):
    return [entry["name"] for entry in result[key]]


def test_a_copy_is_told_from_another_clip_of_the_same_name_and_size(model, tmp_path):
    text = skeleton_text([[(7, body)] for body in standing(3)])
    other = text.translate(bytes.maketrans(b"34", b"43")).replace(b"4", b"3", 1)
    for folder, content in (("first", text), ("copy", text), ("other", other)):
        write(tmp_path / folder / "S001C001P001R001A001.skeleton", content)
    assert len(skeleton.predict(model, tmp_path)["predictions"]) == 2


def test_clips_of_one_name_are_told_apart(model, tmp_path):
    for name in ("alice/take1", "bob/take1", "bob/take2"):
        write(tmp_path / f"{name}.skeleton", TEXT)
    write(tmp_path / "carol" / "take1.skeleton", "")
    result = skeleton.predict(model, tmp_path)
    assert names(result) == ["alice/take1", "bob/take1", "take2"]
    assert names(result, "skipped") == ["carol/take1"]


def test_archives_and_packed_files(ray, model, tmp_path):
    first, second = (f"S001C001P00{subject}R001A001" for subject in (1, 2))
    write(tmp_path / "in" / f"{first}.skeleton.gz", gzip.compress(TEXT))
    with tarfile.open(tmp_path / "in" / "more.tar.xz", "w:xz") as archive:
        archive.add(write(tmp_path / "clip", TEXT), f"more/{second}.skeleton")
    assert names(skeleton.predict(model, tmp_path / "in")) == [first, second]
    assert skeleton.ingest(tmp_path / "in", tmp_path / "data")["clips"] == 2


def test_an_unreadable_folder_and_a_latin_1_name_stop_nothing(model, tmp_path):
    write(tmp_path / os.fsdecode(b"caf\xe9") / os.fsdecode(b"\xe9t\xe9.skeleton"), TEXT)
    (tmp_path / "lost+found").mkdir(mode=0)
    command = without_privileges(*HARRAY, "skeleton", "predict", model, tmp_path, "--json")
    result = json.loads(subprocess.check_output(command))
    assert names(result) == ["\\xe9t\\xe9"]
    assert result["skipped"] == [
        {"name": str(tmp_path / "lost+found"), "reason": "Permission denied"}
    ]


def test_a_small_zip_of_huge_members_stays_under_a_gigabyte(model, tmp_path):
    frame = skeleton_text(
        [[(id, standing(1)[0].round(1)) for id in range(4)]], number="{:g}".format
    )
    frame = frame.partition(b"\n")[2].replace(b" 1 2 3 4", b"                 1 2 3 4")
    frames = (240 << 20) // len(frame)
    with zipfile.ZipFile(
        tmp_path / "big.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as zipped:
        for number in range(6):
            zipped.writestr(f"{number}.skeleton", b"%d\n" % frames + frame * frames)
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [HARRAY[0], "-c", measure, *HARRAY, "skeleton", "predict", model, tmp_path, "--json"]
    result, kilobytes = subprocess.check_output(command).splitlines()
    assert len(names(json.loads(result))) == 6 and int(kilobytes) < 1_000_000
