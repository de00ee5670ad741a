"""Each long command is killed at twenty seeded moments, and a stored file is damaged after each.
The same command must then give what it gives when left alone."""

import hashlib
import json
import random
import shutil
import subprocess
import time

import numpy as np
import psutil
import pyarrow.parquet as pq
import pytest
from safetensors.numpy import load_file

from harray import skeleton, soccer
from harray.soccer.logs.store import MatchStore
from harray.soccer.rating.models import SAMPLE_MATCHES
from tests.soccer.matches import copy_of_sample
from tests.soccer.scripted import install_server, install_team
from tests.support import HARRAY, full, zeroed

KILLS = 20
SMALL = "--inputs 2 --situations 3 --units 16 --epochs 5"
COMMANDS = {
    "skeleton synth": "skeleton synth --clips 3000 -o {out}/clips",
    "skeleton ingest": "skeleton ingest {home}/clips -o {out}/data",
    "skeleton sweep": "skeleton sweep {home}/data -k 2,4 --levels 2,3 -o {out}/run",
    "skeleton sweep best": "skeleton sweep {home}/few --method best -k 2 --levels 2,3 -o {out}/run",
    "skeleton train": "skeleton train {home}/few -k 4 -o {out}/model",
    "skeleton train paper": "skeleton train {home}/data --method paper -k 4 -o {out}/model",
    "skeleton train detector": (
        "skeleton train {home}/few --method detector -k 16 --updates 100 -o {out}/model"
    ),
    "soccer play": (
        "soccer play --left {home}/A --right {home}/B --server {home}/server -n 12 "
        "--option cycle_seconds=0.02 -o {out}/matches"
    ),
    "soccer analyze": "soccer analyze {home}/trio {home}/played -o {out}/analysis",
    "soccer ingest": "soccer ingest {home}/played/logs -o {out}/matches",
    "soccer sweep": f"soccer sweep {{sample}} {SMALL} --seeds 2 -o {{out}}/run",
    "soccer sweep best": "soccer sweep {home}/trio --method best --seeds 1 --epochs 1 -o {out}/run",
    "soccer train": "soccer train {home}/trio --epochs 1 -o {out}/model",
    "soccer train paper": f"soccer train {{sample}} --method paper {SMALL} -o {{out}}/model",
}
# These say how the work went, not what it gave.
INCIDENTAL = {"seconds", "node", "new", "failed", "report", "model", "table", "folder", "checksum"}


@pytest.fixture(scope="module")
def home(ray, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    skeleton.synth(folder / "clips", 1500)
    skeleton.ingest(folder / "clips", folder / "data")
    skeleton.ingest(sorted(folder.glob("clips/*A00[1-6].skeleton")), folder / "few")
    teams = [install_team(folder / name) for name in "AB"]
    server = install_server(folder / "server")
    soccer.play(*teams, 30, folder / "played", server=server, options={"half_time": 100})
    copy_of_sample(folder / "trio", 3)
    return folder


def essence(value):
    if isinstance(value, dict):
        named = "table" in value and "kind" not in value  # a row's "model" is its name
        return {k: essence(v) for k, v in value.items() if named or k not in INCIDENTAL}
    return [essence(each) for each in value] if isinstance(value, list) else value


def products(folder, name):
    """What a command has stored, in a form that two runs of it share."""
    if name == "soccer play":  # no match can be played twice
        store = MatchStore.open(folder / "matches")
        records = store.records()
        assert all(store.is_whole(record.file) for record in records)
        for record in records:
            log = soccer.read_log(folder / "matches" / "logs" / f"{record.name}.rcg.gz")
            np.testing.assert_array_equal(log.positions, store.load(record.file).positions)
        return [record.name for record in records if not record.problem]
    found = {}
    for file in folder.rglob("[!.]*"):
        path = str(file.relative_to(folder))
        if any(name in file.parts for name in ("earlier", "_damaged", "tune")):
            continue
        if file.suffix == ".parquet":
            found[path] = pq.read_table(file), pq.read_metadata(file).metadata[b"harray"]
        elif file.suffix == ".skeleton":
            found[path] = hashlib.sha256(file.read_bytes()).hexdigest()
        elif file.name in ("model", "model.safetensors"):
            found[path] = {key: array.tobytes() for key, array in load_file(file).items()}
        elif file.name == "results.json":
            found[path] = essence(json.loads(file.read_text()))
        elif file.suffix == ".html":
            found[path] = file.read_text().partition("<footer>")[0]
    return found


def damage(folder, chance):
    """Cut a stored file, zero its end, or flip one of its bits."""
    files = [file for file in sorted(folder.rglob("*")) if file.is_file() and file.stat().st_size]
    folders = sorted({file.parent for file in files if "tune" not in file.parts})
    if not folders:
        return None
    within = chance.choice(folders)  # so that the few manifests are hit as well as the many clips
    file = chance.choice([file for file in files if file.parent == within])
    content = file.read_bytes()
    at = chance.randrange(len(content))
    flipped = content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]
    file.write_bytes(chance.choice([content[:at], zeroed(content, at), flipped]))
    return file


def kill_after(command, seconds):
    """Whether the command was still running then."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as driver:
        try:
            _, errors = driver.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            family = psutil.Process(driver.pid).children(recursive=True)
            driver.kill()
            for straggler in psutil.wait_procs(family, timeout=2)[1]:
                straggler.kill()
            return True
    assert driver.returncode == 0, errors.decode()
    return False


@full
@pytest.mark.parametrize("name", COMMANDS)
def test_kills_and_damage_change_no_result(home, tmp_path, name):
    def command(out):
        words = COMMANDS[name].split()
        return [*HARRAY, *(w.format(home=home, out=out, sample=SAMPLE_MATCHES) for w in words)]

    def finish(out):
        done = subprocess.run([*command(out), "--json"], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return essence(json.loads(done.stdout)), products(out, name)

    began, out, chance = time.monotonic(), tmp_path / "interrupted", random.Random(name)
    expected = finish(tmp_path / "alone")
    seconds, kills = time.monotonic() - began, 0
    while kills < KILLS:
        # Each run goes on from the last, so the moments fall in every stage.
        killed = kill_after(command(out), chance.uniform(0.2, 0.9) * min(seconds, 15))
        kills += killed
        print("damaged", damage(out, chance), "after a kill" if killed else "after the end")
        if not killed or kills == KILLS:
            assert finish(out) == expected
            shutil.rmtree(out)
