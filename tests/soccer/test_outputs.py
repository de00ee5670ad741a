import os
import shutil

import pytest

from harray.soccer.rating.models import SAMPLE_MATCHES, SHIPPED_MODEL
from tests.soccer.matches import LOGS, fixture_text
from tests.support import STORED, write


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("x.rcg --html x.rcg --overwrite", "is an input"),
        ("x.rcg --html link.html --overwrite", "is an input"),
        ("x.rcg --model model --html model --overwrite", "is an input"),
        ("m/frames/a.parquet -o m/frames/a.parquet --overwrite", "is an input"),
        ("x.rcg -o m/frames/a.parquet --overwrite", "which holds matches"),
        ("x.rcg -o m/frames/new.parquet", "which holds matches"),
        ("x.rcg -o f.csv --html f.csv", "two outputs"),
        ("x.rcg --html run/report.html", "which holds a skeleton sweep"),
        ("x.rcg --html run/report.html --overwrite", "which holds a skeleton sweep"),
        ("x.rcg --html model --overwrite", "is a soccer model"),
        ("x.rcg --html y.rcg --overwrite", "is a game log"),
        ("x.rcg --html other.html", "already exists"),
    ],
)
def test_rate_destroys_nothing(harray, refused, arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "y.rcg", fixture_text("v5"))
    os.link(write(tmp_path / "x.rcg", fixture_text("v6")), "link.html")
    shutil.copy(SHIPPED_MODEL, "model")
    write(tmp_path / "m" / "_harray.json", (SAMPLE_MATCHES / "_harray.json").read_bytes())
    write(tmp_path / "m/frames/a.parquet", min(SAMPLE_MATCHES.glob("frames/*")).read_bytes())
    shutil.copytree(STORED / "format1" / "run", "run")
    harray("soccer", "rate", "y.rcg", "--html", "other.html")
    shutil.copy("other.html", "run/report.html")
    before = contents(tmp_path)
    assert message in refused("soccer", "rate", *arguments.split())
    assert contents(tmp_path) == before


def test_a_replay_may_lie_in_a_campaign_and_replace_another_on_request(harray, tmp_path):
    write(tmp_path / "_harray.json", (SAMPLE_MATCHES / "_harray.json").read_bytes())
    harray("soccer", "rate", LOGS / "v5.rcg.gz", "--html", tmp_path / "report.html")
    harray("soccer", "rate", LOGS / "v6.rcg.gz", "--html", tmp_path / "report.html", "--overwrite")
    assert "HELIOS_base" in (tmp_path / "report.html").read_text()
    assert sorted(os.listdir(tmp_path)) == ["_harray.json", "report.html"]
