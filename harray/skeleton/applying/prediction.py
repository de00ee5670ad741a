"""Labelling clips with a trained model. It needs neither Ray nor scikit-learn."""

from collections.abc import Iterable, Iterator

import numpy as np

from harray.errors import InputError
from harray.results.records import Result
from harray.results.skeleton import Guess, Prediction, Predictions
from harray.runtime.inputs.spreadsheets import csv_bytes
from harray.runtime.storage.locations import Location, Where
from harray.runtime.storage.outputs import claim_files, require_csv
from harray.skeleton.applying.given import Given, Offer
from harray.skeleton.layouts.choice import LayoutChoice
from harray.skeleton.learning.calibration import probabilities
from harray.skeleton.models import Recogniser

_CLIPS_AT_A_TIME, _BYTES_AT_A_TIME = 128, 16 << 20


def predict(
    model: Where,
    sources: Where | Iterable[Where],
    output: Where | None = None,
    *,
    top: int = 3,
    layout: LayoutChoice | None = None,
    overwrite: bool = False,
) -> Result[Predictions]:
    """Each clip's likeliest class, whether it is like that class at all, and its `top` classes
    with their probabilities. A source may be a data set. `output` names a CSV file."""
    if top < 1:
        raise InputError("the number of top classes must be at least 1")
    recogniser, table = Recogniser.load(model), None if output is None else Location.of(output)
    offer = Offer(sources, recogniser.conventions, layout, [table] if table else [])
    predictions, rows, notes = [], [], []
    with claim_files([table] if table else [], [Location.of(model), *offer.places]):
        if table:
            require_csv(table, overwrite)
        for batch in _batches(offer.clips("Labelling")):
            scores, likeness, turned = recogniser.judge([each.clip for each in batch])
            notes += [f"{batch[row].name}: {why}" for row, why in turned.items()]
            for each, chances, own in zip(
                batch, probabilities(scores, recogniser.gain), likeness, strict=True
            ):
                predictions.append(found := _prediction(each, recogniser, chances, own >= 0, top))
                rows.append(_row(found, recogniser, chances) if table else {})
        if table:
            table.write_bytes(csv_bytes(rows))
    record = Predictions(
        predictions=predictions,
        skipped=offer.skipped,
        synthetic=recogniser.record.get("synthetic", False),
        notes=notes[:10] + ([f"{len(notes) - 10:,} more were turned"] if notes[10:] else []),
        table=str(table) if table else None,
    )
    return Result(record)


def _batches(clips: Iterable[Given]) -> Iterator[list[Given]]:
    batch, size = [], 0
    for given in clips:
        batch.append(given)
        size += given.clip.joints.nbytes
        if len(batch) == _CLIPS_AT_A_TIME or size > _BYTES_AT_A_TIME:
            yield batch
            batch, size = [], 0
    yield batch


def _prediction(
    given: Given, model: Recogniser, chances: np.ndarray, known: bool, top: int
) -> Prediction:
    order = np.argsort(-chances, kind="stable")[:top]
    likeliest = [Guess(model.classes[index], float(chances[index])) for index in order]
    best = likeliest[0]
    return Prediction(best.label, best.probability, given.name, given.path, likeliest, bool(known))


def _row(found: Prediction, model: Recogniser, chances: np.ndarray) -> dict[str, object]:
    row = {"name": found.name, "path": found.path, "label": found.label, "known": found.known}
    scores = {
        f"score_{c}": p for c, p in zip(model.classes, chances.round(4).tolist(), strict=True)
    }
    return row | {"probability": round(found.probability, 4)} | scores
