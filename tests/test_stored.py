"""Files of each released format, made from synthetic clips, still open and mean the same.

The bundled matches and the shipped model are the soccer side's files of format 1.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from harray import skeleton

FORMAT_1 = Path(__file__).with_name("stored") / "format1"


@pytest.mark.parametrize("method", ["paper", "best"])
def test_a_model_gives_the_score_that_it_gave(method):
    model = skeleton.KeyPoseClassifier.load(FORMAT_1 / f"{method}.model")
    (score,) = model.decision_function([np.load(FORMAT_1 / "clip.npy")])
    assert score == pytest.approx(
        json.loads((FORMAT_1 / "scores.json").read_text())[method], abs=1e-3
    )


def test_a_run_extends_on_its_clips(ray, tmp_path):
    run = shutil.copytree(FORMAT_1 / "run", tmp_path / "run")
    (before,) = json.loads((run / "results.json").read_text())["results"]
    found = skeleton.sweep(FORMAT_1 / "clips", run, protocols=["xsub"], k=[2], levels=[2, 3])
    assert found["results"][0] == before and found["results"][1]["test_clips"] == 2
