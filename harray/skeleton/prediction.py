"""Labelling .skeleton files with a trained model. It needs neither Ray nor scikit-learn."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from harray.errors import InputError
from harray.runtime.progress import Progress
from harray.runtime.storage import Where
from harray.skeleton.clip import checksum
from harray.skeleton.models import Recogniser
from harray.skeleton.ntu import JOINTS
from harray.skeleton.protocols import NAME_PATTERN
from harray.skeleton.sources import find_sources, read_clips

_FILES_AT_A_TIME = 128


def predict(model: Where, sources: Where | Iterable[Where], *, top: int = 3) -> dict[str, Any]:
    """Each clip's label, and its `top` likeliest classes with their probabilities."""
    if top < 1:
        raise InputError("the number of top classes must be at least 1")
    recogniser = Recogniser.load(model)
    if recogniser.joints != JOINTS:
        raise InputError(
            f"{model} is for {recogniser.joints} joints and .skeleton files have {JOINTS}; "
            "use it through KeyPoseClassifier.load"
        )
    files, predictions, skipped, seen = find_sources(sources), [], [], set()
    with Progress("Labelling", len(files), quiet=len(files) <= _FILES_AT_A_TIME) as progress:
        for start in range(0, len(files), _FILES_AT_A_TIME):
            names, clips, batch = [], [], files[start : start + _FILES_AT_A_TIME]
            for source, clip, _ in read_clips(batch):
                # One NTU name with one content is one clip. Other names may mean anything.
                identity = source.name, clip if isinstance(clip, str) else checksum(clip)
                if identity in seen and NAME_PATTERN.fullmatch(source.name):
                    continue
                seen.add(identity)
                if isinstance(clip, str):
                    skipped.append({"name": source.name, "reason": clip})
                else:
                    clips.append(clip)
                    names.append(source.name)
            for name, chances in zip(names, recogniser.probabilities(clips), strict=True):
                likeliest = [
                    {"label": recogniser.classes[index], "probability": float(chances[index])}
                    for index in np.argsort(-chances, kind="stable")[:top]
                ]
                predictions.append({"name": name, **likeliest[0], "top": likeliest})
            progress.advance(len(batch))
    if not predictions:
        raise InputError(f"no clip is usable ({skipped[0]['name']}: {skipped[0]['reason']})")
    synthetic = recogniser.record.get("synthetic", False)
    return {"predictions": predictions, "skipped": skipped, "synthetic": synthetic}
