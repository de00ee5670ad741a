"""A head and two workers. `make long-test` adds soccer, a lost driver and real matches."""

import json
import sys

import pytest

from harray import skeleton, soccer
from harray.soccer.rating.models import SAMPLE_MATCHES
from tests.cluster.lab import HEAD, finish, new_lab
from tests.cluster.programs import server_and_team
from tests.support import ROOT, full, write

HARRAY = ("-m", "harray")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with new_lab(tmp_path_factory.mktemp("lab")) as made:
        made.storage = made.start_storage()
        made.start_head()
        made.workers = [made.start_worker(), made.start_worker()]
        yield made


def replace_a_worker(lab):
    lab.workers.pop(0).kill()
    lab.workers.append(lab.start_worker())


def upload(lab, folder, name):
    files = f"(f for f in Path('{folder}').rglob('*') if f.is_file())"
    target = f"L('{lab.storage}/{name}') / str(f.relative_to('{folder}'))"
    lab.evaluate(f"[({target}).publish(f.read_bytes()) for f in {files}]")
    return f"{lab.storage}/{name}"


def trial_nodes(lab, run):
    trial = f"read_json('{run}/trials/' + name)"
    return set(lab.evaluate(f"[{trial}['node'] for name in L('{run}/trials').names()]"))


def match_nodes(lab, matches):
    return lab.evaluate(f"[r.played.get('node') for r in MatchStore.open('{matches}').records()]")


def test_a_private_folder_is_refused_with_the_remedy(lab):
    command = (sys.executable, *HARRAY, "skeleton", "synth", "--clips", "5", "--address", "auto")
    refusal = lab.head.run(*command, "-o", lab.private / "clips", status=2)
    assert "cannot be seen from node 10.77.0.2, 10.77.0.3; use an s3://" in refusal
    folders = ("--storage", lab.private, "--storage", lab.folder, "--json")
    printed = lab.head.run(
        sys.executable, *HARRAY, "doctor", "--address", f"{HEAD}:6379", *folders, status=1
    )
    failed = [
        (c["node"], c["check"]) for c in json.loads(printed)["checks"] if c["state"] == "failed"
    ]
    assert sorted(failed) == [(f"10.77.0.{n}", f"storage {lab.private}") for n in (2, 3)]


@pytest.mark.parametrize(
    "loss", [None, pytest.param("worker", marks=full), pytest.param("driver", marks=full)]
)
def test_table_1_is_the_local_runs(ray, lab, tmp_path, loss):
    skeleton.synth(tmp_path / "clips", 600)
    skeleton.ingest(tmp_path / "clips", tmp_path / "data")
    local = skeleton.sweep(tmp_path / "data", tmp_path / "run", k=[2, 4])["results"]
    output = f"{lab.storage}/table1-{loss}"
    command = (
        ROOT / "jobs" / "table1.py",
        upload(lab, tmp_path / "clips", "clips"),
        f"{output}/",
        "-k",
        2,
        4,
    )
    if loss == "driver":
        driver = lab.head.start(
            "env",
            "RAY_ADDRESS=auto",
            "sh",
            "-c",
            'echo $$; exec "$@"',
            "sh",
            sys.executable,
            *command,
        )
        lab.await_files(f"{output}/table1/trials", 1)
        lab.head.run("sh", "-c", f"kill -9 {driver.stdout.readline()}")
    job = lab.submit(*command)
    if loss == "worker":
        lab.await_files(f"{output}/table1/fitted", 5)
        replace_a_worker(lab)
    printed = finish(job)
    found = lab.evaluate(f"read_json('{output}/table1/results.json')")["results"]
    assert [row["accuracy"] for row in found] == [row["accuracy"] for row in local]
    assert ("SVM trials: 0/12" in printed) == (loss != "driver")
    assert loss or len(trial_nodes(lab, f"{output}/table1")) == 2


@full
@pytest.mark.parametrize("loss", [None, "worker"])
def test_the_soccer_tables_are_the_local_runs(ray, lab, tmp_path, loss):
    local = soccer.sweep(SAMPLE_MATCHES, tmp_path / "run", seeds=1, epochs=5, units=32)["results"]
    output, matches = f"{lab.storage}/fosse-{loss}", upload(lab, SAMPLE_MATCHES, "sample")
    job = lab.submit(
        *HARRAY, "soccer", "sweep", matches, "-o", output, "--seeds=1", "--epochs=5", "--units=32"
    )
    if loss:
        lab.await_files(f"{output}/trials", 1)
        replace_a_worker(lab)
    finish(job)
    assert lab.evaluate(f"read_json('{output}/results.json')")["results"] == local
    assert len(trial_nodes(lab, output)) >= 2


@pytest.mark.parametrize("programs", ["scripted", pytest.param("real", marks=full)])
def test_a_campaign_outlives_a_worker_and_uses_one_that_joins(lab, tmp_path, programs):
    server, team = server_and_team(programs, tmp_path)
    count, option = (10, "half_time=15") if programs == "real" else (24, "cycle_seconds=0.1")
    output = f"{lab.storage}/{programs}-matches"
    sides = ("--left", team, "--right", team, "--server", server, "--option", option)
    job = lab.submit(*HARRAY, "soccer", "play", *sides, "-n", count, "-o", output)
    lab.await_files(f"{output}/frames", 3)
    replace_a_worker(lab)
    finish(job)
    nodes = match_nodes(lab, output)
    assert len(nodes) == count and len(set(nodes) - {None}) == 3


@full
@pytest.mark.parametrize("name", ["league", "compare", "tune"])
def test_the_trials_use_both_workers_and_survive_a_killed_driver(lab, tmp_path, name):
    server, team = server_and_team("scripted", tmp_path)
    write(team / "player.conf", "speed : 1\n")
    space = write(tmp_path / "space.toml", '["player.conf"]\nspeed = { low = 2, high = 9 }')
    words = {
        "league": (f"A={team}", f"B={team}", f"C={team}", "-n", 4),
        "compare": (team, team, "--against", team, "--max-matches", 12),
        "tune": (team, "--space", space, "--against", team, "-n", 16),
    }[name]
    output = f"{lab.storage}/{name}"
    options = ("-o", output, "--server", server, "--option", "cycle_seconds=0.1", "--json")
    command = (sys.executable, *HARRAY, "soccer", name, *words, *options, "--address", "auto")
    matches = f"{output}/matches" if name == "tune" else output

    driver = lab.head.start("sh", "-c", 'echo $$; exec "$@"', "sh", *command)
    lab.await_files(f"{matches}/frames", 3)
    lab.head.run("sh", "-c", f"kill -9 {driver.stdout.readline()}")
    lab.head.run(*command)
    found, nodes = lab.evaluate(f"read_json('{output}/results.json')"), match_nodes(lab, matches)
    assert len(nodes) == 12 and len(set(nodes) - {None}) == 2
    assert 0 < found["new"] <= found["matches"] - 3 and found["matches"] == (
        16 if name == "tune" else 12
    )


@full
def test_a_claim_on_s3_holds_across_hosts_and_lapses_with_its_holder(lab):
    output, synth = f"{lab.storage}/claimed", (sys.executable, *HARRAY, "skeleton", "synth")
    holder = lab.add_host()
    hold = (
        "import time; from harray.runtime.storage import folders, locations\n"
        f"with folders.claim_folder(locations.Location.of({output!r})):\n"
        "    print(flush=True); time.sleep(900)"
    )
    holder.start(sys.executable, "-c", hold).stdout.readline()
    command = (*synth, "--clips", "2", "-o", output, "--address", "auto")
    assert "is in use by another command" in lab.head.run(*command, status=2)
    holder.kill()
    assert "2 synthetic clips" in lab.head.run(*command)
