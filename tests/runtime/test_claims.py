import json
import os
import subprocess
import sys
import time

import pytest

from harray.errors import HarrayError, InputError
from harray.runtime.storage import claims
from harray.runtime.storage.folders import claim_folder
from harray.runtime.storage.locations import Location
from harray.soccer.rating.models import SAMPLE_MATCHES
from tests.support import STORED, write

HOLD = """
import sys
from harray.runtime.storage.folders import claim_folder
from harray.runtime.storage.locations import Location
print("ready", flush=True)
sys.stdin.readline()
try:
    with claim_folder(Location.of(sys.argv[1])):
        print("held", flush=True)
        sys.stdin.readline()
except ValueError:
    print("refused", flush=True)
"""


def contenders(folder, count):
    """Processes that claim `folder` at the same moment, with what became of each."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 1, "text": True}
    started = [
        subprocess.Popen([sys.executable, "-c", HOLD, folder], **pipes) for _ in range(count)
    ]
    assert all(process.stdout.readline() == "ready\n" for process in started)
    for process in started:
        process.stdin.write("\n")
    return [(process.stdout.readline().strip(), process) for process in started]


def test_one_of_many_holds_it_and_its_death_frees_it(tmp_path):
    outcomes = contenders(tmp_path, 5)
    assert sorted(outcome for outcome, _ in outcomes) == ["held"] + ["refused"] * 4
    for _, process in outcomes:
        process.kill()
        process.communicate()
    with claim_folder(Location.of(tmp_path)):
        assert len(os.listdir(tmp_path)) == 1
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize(
    "command",
    [
        "skeleton synth --clips 1",
        "skeleton ingest clips",
        "skeleton sweep {stored}/format1/clips --protocol xsub",
        "soccer ingest logs",
        "soccer sweep {sample}",
        "soccer play --left a --right b -n 1",
        "demo",
    ],
)
def test_every_command_heeds_a_claim(refused, tmp_path, command):
    words = [word.format(stored=STORED, sample=SAMPLE_MATCHES) for word in command.split()]
    with claim_folder(Location.of(tmp_path)):
        assert "is in use by another command" in refused(*words, "-o", tmp_path)


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(claims, "LAPSE_SECONDS", 1.0)
    monkeypatch.setattr(claims, "_RENEW_SECONDS", 0.1)


def test_a_claim_from_another_machine_holds_while_it_is_renewed(quick, tmp_path, monkeypatch):
    folder = Location.of(tmp_path)
    with claim_folder(folder):
        (file,) = tmp_path.glob(".*.claim")
        left_behind = file.read_bytes()
        monkeypatch.setattr(claims, "_process_table", lambda: "another machine")
        with pytest.raises(InputError, match="in use"), claim_folder(folder):
            pass
    write(file, left_behind)
    with claim_folder(folder):
        (own,) = tmp_path.glob(".*.claim")
        assert own != file and json.loads(own.read_text())["holds"]


def test_a_command_that_has_lost_its_claim_stops(quick, tmp_path):
    with pytest.raises(HarrayError, match="taken by another"), claim_folder(Location.of(tmp_path)):
        for _ in range(20):
            for file in tmp_path.glob(".*.claim"):
                file.unlink()
            time.sleep(0.05)
