import shutil
import zipfile

import numpy as np
import pyarrow.parquet as pq
import pytest

from harray import skeleton
from tests.skeleton.clips import one_person_text, standing
from tests.support import STORED

pytestmark = pytest.mark.usefixtures("ray")

FIRST, SECOND, THIRD = (f"S001C001P00{subject}R001A001" for subject in (1, 2, 3))


def write(folder, name, content=None):
    folder.mkdir(parents=True, exist_ok=True)
    text = one_person_text(standing(4)) if content is None else content
    (folder / (name if "." in name else f"{name}.skeleton")).write_bytes(text)
    return text


def test_a_download_as_it_really_arrives(harray, tmp_path):
    folder, data = tmp_path / "vidéo clips", tmp_path / "data"
    text = write(folder / "a" / "b", f"{FIRST}.SKELETON")
    write(folder, SECOND, text[:700])
    write(folder, "S001C001P004R001A001", b"2\n0\n0\n")
    write(folder, "S001C001P005R001A001", b"<html>404</html>")
    write(folder, "S001C001P006R001A001", one_person_text(standing(1)))
    write(folder, "S001C001P007R001A001")
    write(folder, "README.txt", b"hello")
    write(folder, "missing.txt", b"one\ntwo\n\nS001C001P007R001A001\n")
    write(folder / "__MACOSX", f"._{THIRD}.skeleton", b"\0\5")
    with zipfile.ZipFile(tmp_path / "ntu.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in (f"x/{FIRST}", f"x/{THIRD}", f"__MACOSX/x/._{FIRST}"):
            archive.writestr(f"{name}.skeleton", text)
    command = ("skeleton", "ingest", folder, tmp_path / "ntu.zip", "-o", data)

    result = harray(*command, "--exclude", folder / "missing.txt")

    assert (result["clips"], result["excluded"], result["synthetic"]) == (3, 1, False)
    reasons = {entry["name"][8:12]: entry["reason"] for entry in result["skipped"]}
    assert sorted(reasons) == ["P002", "P004", "P005"]
    assert "cut short" in reasons["P002"] and "line 1" in reasons["P005"]
    table = pq.read_table(data).sort_by("name")
    assert table["subject"].to_pylist() == [1, 3, 6]
    np.testing.assert_array_equal(table["joints"][1].values, standing(4).ravel())

    write(folder, SECOND)
    again = harray(*command, "--exclude", folder / "missing.txt")
    assert (again["clips"], again["new"], pq.read_table(data).num_rows) == (4, 1, 4)


def test_stored_clips_are_never_replaced_or_silently_kept(harray, refused, tmp_path):
    write(tmp_path / "in", FIRST)
    write(tmp_path / "in", SECOND)
    command = ("skeleton", "ingest", tmp_path / "in", "-o", tmp_path / "data")
    harray(*command)
    before = pq.read_table(tmp_path / "data")
    write(tmp_path, "list.txt", SECOND.encode())
    assert "1 of the excluded" in refused(*command, "--exclude", tmp_path / "list.txt")
    write(tmp_path / "in", FIRST, one_person_text(standing(5)))
    assert f"holds another {FIRST}" in refused(*command)
    assert pq.read_table(tmp_path / "data") == before


def test_a_damaged_zip_member_is_skipped(harray, tmp_path):
    with zipfile.ZipFile(tmp_path / "ntu.zip", "w") as archive:
        for name in (FIRST, SECOND):
            archive.writestr(f"{name}.skeleton", one_person_text(standing(4)))
    (tmp_path / "ntu.zip").write_bytes(
        (tmp_path / "ntu.zip").read_bytes().replace(b" 3 4", b" 3 5", 1)
    )
    result = harray("skeleton", "ingest", tmp_path / "ntu.zip", "-o", tmp_path / "data")
    assert result["clips"] == 1 and "damaged inside ntu.zip" in result["skipped"][0]["reason"]


def test_mistakes(refused, tmp_path):
    out = ("-o", tmp_path / "data")
    assert "does not exist" in refused("skeleton", "ingest", tmp_path / "nowhere", *out)
    write(tmp_path / "in", "half.zip", b"PK\3\4")
    assert "not a whole zip" in refused("skeleton", "ingest", tmp_path / "in" / "half.zip", *out)
    write(tmp_path / "bad", FIRST, b"1\n0\n")
    assert "no clip is usable" in refused("skeleton", "ingest", tmp_path / "bad", *out)
    assert "other files" in refused("skeleton", "ingest", tmp_path / "bad", "-o", tmp_path / "in")


def test_a_data_set_from_0_2_0_opens_and_grows_with_one_set_of_columns(tmp_path):
    data = shutil.copytree(STORED / "format1" / "clips", tmp_path / "data")
    before = sorted(skeleton.read_dataset(data).take_all(), key=lambda clip: clip["name"])
    assert before[0]["label"] == "drink water" and before[0]["joints"].shape[2:] == (25, 3)
    write(tmp_path / "in", "S001C001P030R009A002")
    skeleton.ingest(tmp_path / "in", data)
    assert len({tuple(pq.read_schema(file).names) for file in data.glob("*.parquet")}) == 1
    after = {clip["name"]: clip for clip in skeleton.read_dataset(data).take_all()}
    assert after.pop("S001C001P030R009A002")["group"] == "P030"
    np.testing.assert_equal([after[name] for name in sorted(after)], before)
