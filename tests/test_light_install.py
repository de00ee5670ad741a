"""What the light install can do, with Ray, torch and LIBLINEAR out of reach."""

import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np

from harray.soccer.rating.models import SAMPLE_MATCHES
from tests.soccer.matches import LOGS
from tests.support import STORED

ROOT = Path(__file__).parents[1]
HEAVY = ("ray", "torch", "liblinear")
LIGHT_HARRAY = f"""
import sys
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name in {HEAVY} else find(name, *rest)
from harray.cli import main
sys.exit(main())
"""


def light(*arguments):
    command = [sys.executable, "-c", LIGHT_HARRAY, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_it_asks_for_all_but_the_heavy_libraries():
    full, own = (
        tomllib.loads((folder / "pyproject.toml").read_text())["project"]["dependencies"]
        for folder in (ROOT, ROOT / "light")
    )
    assert own == [name for name in full if not name.startswith(HEAVY)]


def test_it_uses_models_and_says_what_else_needs(tmp_path):
    np.save(tmp_path / "clip.npy", np.load(STORED / "format1" / "clip.npy"))
    for arguments in (
        ("skeleton", "predict", STORED / "format1" / "paper.model", tmp_path / "clip.npy"),
        ("soccer", "rate", LOGS / "v6.rcg.gz", LOGS / "v5.rcg.gz"),
        ("soccer", "export", "-o", tmp_path / "rating.h"),
    ):
        done = light(*arguments)
        assert done.returncode == 0, done.stderr
    refused = light("soccer", "train", SAMPLE_MATCHES, "-o", tmp_path / "model")
    assert refused.returncode == 2 and "needs ray; uninstall harray-light" in refused.stderr
