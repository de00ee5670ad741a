import subprocess
import sys

import pytest
import yaml
from ray.autoscaler._private.util import prepare_config, validate_config

from tests.support import ROOT


@pytest.mark.parametrize("file", ["cluster.yaml", "jobs/cluster-lab.yaml"])
def test_rays_validator_accepts_it_and_no_unsafe_default_remains(file):
    config = prepare_config(yaml.safe_load((ROOT / file).read_text()))
    validate_config(config)
    assert config["auth_mode"] == "token"
    assert "--dashboard-host=127.0.0.1" in config["head_start_ray_commands"][-1]
    assert "ray-wheels" not in str(config) and "0.0.0.0" not in str(config)


@pytest.mark.parametrize("job", sorted((ROOT / "jobs").glob("*.py")), ids=lambda job: job.name)
def test_each_job_starts(job):
    assert b"usage" in subprocess.run([sys.executable, job, "--help"], capture_output=True).stdout
