"""Work that is submitted to a head without CPUs, before any worker is up."""

import sys

import pytest

from harray import skeleton
from tests.cluster.lab import finish, new_lab
from tests.cluster.programs import server_and_team
from tests.cluster.test_cluster import match_nodes, trial_nodes, upload
from tests.support import full, wait_for

CPUS = 2
# The Ray workers on a host that have a server running, or that are Tune trials.
BUSY = """
import psutil
names = {p: " ".join(p.info["cmdline"] or ()) for p in psutil.process_iter(["cmdline"])}
workers = [p for p, name in names.items() if name.startswith("ray::")]
playing = lambda worker: any("server::port" in names.get(p, "") for p in worker.children(True))
print(sum(names[w].startswith("ray::ImplicitFunc") or playing(w) for w in workers))
"""


@pytest.fixture
def lab(tmp_path):
    with new_lab(tmp_path) as made:
        made.storage = made.start_storage()
        made.start_head()
        yield made


def grow(lab, job):
    """Once the job waits, add two workers in turn, and see every core of both at work."""
    while "waiting for a worker" not in (line := job.stdout.readline()):
        assert line, "the job did not wait"
    workers = []

    def all_cores_work():
        assert job.poll() is None, job.stdout.read()
        printed = [host.run(sys.executable, "-c", BUSY, status=None) for host in workers]
        return all(count == f"{CPUS}\n" for count in printed)

    for _ in range(2):
        workers.append(lab.start_worker(CPUS))
        wait_for(all_cores_work, 300)
    finish(job)


def trial_processes(lab, run):
    """The address and process of each actor that finished a trial, as Tune recorded them."""
    files = f"[L('{run}/tune') / name / 'result.json' for name in L('{run}/tune').names()]"
    rows = lab.evaluate(f"[read_json(file) for file in {files} if file.exists()]")
    return {(row["node_ip"], row["pid"]) for row in rows}


@pytest.mark.parametrize("programs", ["scripted", pytest.param("real", marks=full)])
def test_a_campaign_uses_each_core_that_joins_with_the_heads_own_team(lab, tmp_path, programs):
    server, team = server_and_team(programs, tmp_path)
    count, option = (16, "half_time=30") if programs == "real" else (24, "cycle_seconds=0.15")
    lab.head.run("cp", "-a", team, own := lab.private / "team")
    lab.head.run("sed", "-i", f"s|{team}|{own}|", own / "start.sh")
    output = f"{lab.storage}/matches"
    sides = ("--left", own, "--right", own, "--server", server, "--option", option)
    grow(lab, lab.submit("-m", "harray", "soccer", "play", *sides, "-n", count, "-o", output))
    nodes = match_nodes(lab, output)
    assert len(nodes) == count and len(set(nodes)) == 2


@full
def test_a_sweep_uses_each_core_that_joins(ray, lab, tmp_path):
    skeleton.synth(tmp_path / "clips", 600)
    skeleton.ingest(tmp_path / "clips", tmp_path / "data")
    data, output = upload(lab, tmp_path / "data", "data"), f"{lab.storage}/run"
    grid = ("-k", "2,4", "-c", ",".join(str(1 + step / 10) for step in range(14)))
    grow(lab, lab.submit("-m", "harray", "skeleton", "sweep", data, "-o", output, *grid))
    assert len(trial_nodes(lab, output)) == 2
    assert len(trial_processes(lab, output)) == 2 * CPUS


def test_storage_is_checked_on_the_first_worker(lab):
    command = ("-m", "harray", "skeleton", "synth", "--clips", "5", "-o", lab.private / "clips")
    job = lab.head.start(sys.executable, *command, "--address", "auto")
    assert "waiting for a worker" in job.stdout.readline()
    lab.start_worker()
    assert "cannot be seen from node 10.77.0.2" in finish(job, status=2)
