"""Labelling .skeleton files with a trained model. It needs neither Ray nor scikit-learn."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from harray.errors import InputError
from harray.results.base import Skipped
from harray.results.records import Result
from harray.results.skeleton import Guess, Prediction, Predictions
from harray.runtime.inputs.sources import Source, distinct_names, find_sources
from harray.runtime.progress import Progress
from harray.runtime.storage.locations import Where
from harray.skeleton.clip import Clip, checksum
from harray.skeleton.datasets.ntu_names import NAME_PATTERN
from harray.skeleton.formats.files import read_clips
from harray.skeleton.formats.ntu import CLIP_FILES, JOINTS
from harray.skeleton.models import Recogniser

_CLIPS_AT_A_TIME, _BYTES_AT_A_TIME = 128, 16 << 20


def predict(model: Where, sources: Where | Iterable[Where], *, top: int = 3) -> Result[Predictions]:
    """Each clip's label, and its `top` likeliest classes with their probabilities."""
    if top < 1:
        raise InputError("the number of top classes must be at least 1")
    recogniser = Recogniser.load(model)
    if recogniser.joints != JOINTS:
        raise InputError(
            f"{model} is for {recogniser.joints} joints and .skeleton files have {JOINTS}; "
            "use it through KeyPoseClassifier.load"
        )
    with find_sources(sources, CLIP_FILES) as found:
        found.require_any(".skeleton file", sources)
        outcomes = dict(_outcomes(recogniser, found.sources))
    files = [source for source in found.sources if source in outcomes]
    predictions, skipped = [], found.skipped
    for source, name in zip(files, distinct_names(files), strict=True):
        if isinstance(chances := outcomes[source], str):
            skipped.append(Skipped(name, chances))
            continue
        likeliest = [
            Guess(recogniser.classes[index], float(chances[index]))
            for index in np.argsort(-chances, kind="stable")[:top]
        ]
        best = likeliest[0]
        predictions.append(Prediction(best.label, best.probability, name, source.path, likeliest))
    if not predictions:
        raise InputError(f"no clip is usable ({skipped[0]})")
    synthetic = recogniser.record.get("synthetic", False)
    return Result(Predictions(predictions=predictions, skipped=skipped, synthetic=synthetic))


def _outcomes(
    recogniser: Recogniser, files: Sequence[Source]
) -> Iterator[tuple[Source, np.ndarray | str]]:
    """Each file's probabilities, or why it has none. Copies of an NTU clip are left out."""
    seen, batch, size = set(), dict[Source, Clip](), 0
    with Progress("Labelling", len(files), quiet=len(files) <= _CLIPS_AT_A_TIME) as progress:
        for source, clip, _ in read_clips(files):
            progress.advance()
            # One NTU name with one content is one clip. Other names may mean anything.
            identity = source.name, clip if isinstance(clip, str) else checksum(clip)
            if identity in seen and NAME_PATTERN.fullmatch(source.name):
                continue
            seen.add(identity)
            if isinstance(clip, str):
                yield source, clip
                continue
            batch[source], size = clip, size + clip.joints.nbytes
            if len(batch) == _CLIPS_AT_A_TIME or size > _BYTES_AT_A_TIME:
                yield from zip(batch, recogniser.probabilities([*batch.values()]), strict=True)
                batch, size = {}, 0
        yield from zip(batch, recogniser.probabilities([*batch.values()]), strict=True)
