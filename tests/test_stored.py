"""Files of each released format still open and mean the same.

They were made from synthetic clips and from the bundled matches, which are in format 1 themselves.
"""

import json
import shutil

import numpy as np
import pytest

from harray import skeleton, soccer
from tests.soccer.matches import LOGS
from tests.support import STORED

FORMAT_1 = STORED / "format1"


@pytest.mark.parametrize("method", ["paper", "best"])
def test_a_model_gives_the_score_that_it_gave(method):
    model = skeleton.KeyPoseClassifier.load(FORMAT_1 / f"{method}.model")
    (score,) = model.decision_function([np.load(FORMAT_1 / "clip.npy")])
    assert score == pytest.approx(
        json.loads((FORMAT_1 / "scores.json").read_text())[method], abs=1e-3
    )


@pytest.mark.parametrize(("version", "method"), [(1, "paper"), (1, "best"), (2, "best")])
def test_a_soccer_model_gives_the_ratings_that_it_gave(version, method):
    folder = FORMAT_1.with_name(f"format{version}")
    found = soccer.rate(LOGS / "v6.rcg.gz", folder / f"soccer-{method}.model")
    for key, ratings in json.loads((folder / "ratings.json").read_text())[method].items():
        np.testing.assert_allclose(list(found[key].values()), ratings, rtol=1e-3, atol=1e-5)


def test_a_run_extends_on_its_clips_and_keeps_its_results(ray, tmp_path):
    run = shutil.copytree(FORMAT_1 / "run", tmp_path / "run")
    stored = (run / "results.json").read_bytes()
    (before,) = json.loads(stored)["results"]
    found = skeleton.sweep(FORMAT_1 / "clips", run, protocols=["xsub"], k=[2], levels=[2, 3])
    assert found["results"][0]["accuracy"] == before["accuracy"]
    assert found["results"][1]["test_clips"] == 2
    assert [file.read_bytes() for file in run.glob("earlier/*/results.json")] == [stored]
