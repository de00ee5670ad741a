import json
import os
import shutil
import subprocess
from importlib.resources import files

import pytest
import yaml
from jsonschema import ValidationError
from ray.autoscaler._private.command_runner import SSHCommandRunner, _with_interactive
from ray.autoscaler._private.util import prepare_config, validate_config

from tests.soccer.scripted import write_script
from tests.support import ROOT, write

LAUNCHERS = ["cluster.yaml", "jobs/cluster-lab.yaml"]


@pytest.mark.parametrize("file", LAUNCHERS)
def test_rays_validator_accepts_it_and_no_unsafe_default_remains(file):
    config = launcher(file)
    assert config["auth_mode"] == "token"
    schema = files("ray.autoscaler").joinpath("ray-schema.json").read_text()
    if "auth_mode" not in schema:  # this Ray cannot ship the token
        with pytest.raises(ValidationError, match="'auth_mode' was unexpected"):
            validate_config(config)
        del config["auth_mode"]
    validate_config(config)
    assert "--dashboard-host=127.0.0.1" in config["head_start_ray_commands"][-1]
    assert "ray-wheels" not in str(config) and "0.0.0.0" not in str(config)


def launcher(file):
    return prepare_config(yaml.safe_load((ROOT / file).read_text()))


def test_the_head_on_aws_may_give_workers_their_role():
    kinds = launcher("cluster.yaml")["available_node_types"]
    profiles = {kind: spec["node_config"]["IamInstanceProfile"] for kind, spec in kinds.items()}
    policy = json.loads((ROOT / "jobs" / "head-policy.json").read_text())
    (passing,) = [rule for rule in policy["Statement"] if rule["Action"] == "iam:PassRole"]
    assert passing["Resource"].endswith(f"role/{profiles['cpu']['Name']}")
    assert profiles["head"] != profiles["cpu"] == profiles["gpu"]


@pytest.mark.parametrize("file", LAUNCHERS)
def test_teams_arrive_whole(file, tmp_path):
    if not shutil.which("rsync"):
        pytest.skip("needs rsync")
    names = {"start.sh", "sample_player", ".venv/bin/python", ".gitignore"}
    for name in names:
        write(tmp_path / "robocup" / "team" / name, "start.sh\nsample_player\n")
    filters = SSHCommandRunner._create_rsync_filter_args(None, launcher(file))
    subprocess.run(["rsync", "-a", *filters, "robocup/", "node/"], cwd=tmp_path, check=True)
    assert all((tmp_path / "node" / "team" / name).exists() for name in names)


@pytest.mark.parametrize("file", LAUNCHERS)
def test_user_namespaces_are_allowed(file):
    commands = " ".join(launcher(file)["initialization_commands"])
    assert "kernel.apparmor_restrict_unprivileged_userns=0" in commands


def test_lab_machines_that_share_a_home_each_find_their_own_ray(tmp_path):
    """The commands run as Ray runs them, with stand-ins for `python3.14` and `hostname`."""
    home, tools, config = tmp_path / "home", tmp_path / "tools", launcher(LAUNCHERS[1])
    write(home / ".bash_profile", f"PATH={tools}:$PATH\n")
    write_script(tools / "hostname", "echo $MACHINE")
    make = 'mkdir -p "$3/bin"; for name in pip ray; do ln -sf /bin/true "$3/bin/$name"; done'
    write_script(tools / "python3.14", make)

    def run(machine, command):
        environment = {"HOME": str(home), "PATH": os.defpath, "MACHINE": machine}
        shell = " ".join(_with_interactive(command))
        options = {"capture_output": True, "stdin": subprocess.DEVNULL, "start_new_session": True}
        return subprocess.run(shell, shell=True, env=environment, check=True, **options).stdout

    for machine in ("one", "two"):
        for command in config["setup_commands"]:
            run(machine, command)
    assert len({run(machine, "command -v ray") for machine in ("one", "two")}) == 2
