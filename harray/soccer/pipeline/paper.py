"""The paper's experiments as Ray Tune trials, and Tables 2, 3 and 5 from their results."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from harray.errors import InputError
from harray.runtime.cluster.nodes import gpu_share
from harray.runtime.cluster.trials import MAX_CELLS, Cell, fitted_file, missing_cells, run_grid
from harray.runtime.storage.locations import Location, digest
from harray.runtime.storage.model_file import Arrays, prefixed, under
from harray.runtime.storage.scratch import read_arrays, write_arrays
from harray.soccer.learning.descent import PAPER_EPOCHS, Schedule
from harray.soccer.learning.metrics import mean_error, window_errors
from harray.soccer.learning.situations import window_scores, windows
from harray.soccer.learning.splits import HELD_OUT, TEST, TRAIN, VALIDATION
from harray.soccer.logs.gamelog import GameLog
from harray.soccer.paper import dnn, lstm
from harray.soccer.paper.inputs import CONTEXT, INPUTS, MAX_SITUATIONS, offsets, situations_at
from harray.soccer.paper.published import published_error
from harray.soccer.pipeline.corpus import Corpus
from harray.soccer.pipeline.limits import require_within

Row = dict[str, Any]

_STAGE = "windows"
_PUBLISHED_NETWORK = {"layers": dnn.LAYERS, "width": dnn.WIDTH, "learning_rate": dnn.LEARNING_RATE}


@dataclass(frozen=True)
class PaperGrid:
    inputs: Sequence[int] = INPUTS
    situations: Sequence[int] = (3, 5)
    layers: Sequence[int] = (dnn.LAYERS,)
    width: Sequence[int] = (dnn.WIDTH,)
    learning_rate: Sequence[float] = (dnn.LEARNING_RATE,)
    units: int = lstm.UNITS
    epochs: int = PAPER_EPOCHS
    seeds: int = 5
    lstm_seeds: int = 2  # an LSTM takes as long as fifty DNNs

    def __post_init__(self) -> None:
        if not self.inputs or not set(self.inputs) <= set(INPUTS):
            raise InputError("the inputs must be among 2, 24 and 46")
        require_within("situations", self.situations, 2, MAX_SITUATIONS)
        require_within("layers", self.layers, 1, 200)
        require_within("width", self.width, 1, 4096)
        require_within("the learning rate", self.learning_rate, 1e-8, 1.0)
        require_within("units", [self.units], 1, 4096)
        require_within("epochs", [self.epochs], 1, 100_000)
        require_within("seeds", [self.seeds, self.lstm_seeds], 1, 100)
        if 12 * self.seeds * len(self.situations) * len(self.networks) > MAX_CELLS:
            raise InputError(f"a grid may have {MAX_CELLS:,} trials at most")

    @property
    def networks(self) -> list[Cell]:
        axes = itertools.product(self.layers, self.width, self.learning_rate)
        return [
            dict(zip(_PUBLISHED_NETWORK, values, strict=True)) for values in dict.fromkeys(axes)
        ]

    def lstm(self, inputs: int, situations: int, repeat: int) -> Cell:
        shape = {"inputs": inputs, "situations": situations, "units": self.units}
        return shape | {"epochs": self.epochs, "repeat": repeat % self.lstm_seeds}

    def dnn(self, model: int, inputs: int, situations: int, network: Cell, repeat: int) -> Cell:
        """Model 4 is scored twice: on true futures, and on those of the LSTM named here."""
        cell = {"model": model, "inputs": inputs, "situations": situations, **network}
        cell |= {"epochs": self.epochs, "repeat": repeat}
        return cell | ({"lstm": self.lstm(inputs, situations, repeat)} if model == 4 else {})

    def tables(self) -> Iterator[tuple[int, str, int, int]]:
        """Each DNN row's table, name, model and number of situations."""
        counts = list(dict.fromkeys(self.situations))
        for model in (1, 2, 3, 4):
            yield 2, f"Model {model}", model, 1 if model == 1 else 5 if 5 in counts else max(counts)
        yield 5, "Single", 1, 1
        for name, model in (("Multiple-Past", 3), ("Multiple-Future", 4), ("Multiple-Predict", 4)):
            yield from ((5, name, model, count) for count in counts)


def _windows(log: GameLog, part: str, place: int) -> Arrays:
    rows = windows(log, "left").rows(CONTEXT, CONTEXT)
    return {"positions": log.positions[rows], "owners": np.full(len(rows), place)}


class PaperStages:
    def __init__(self, corpus: Corpus, seed: int) -> None:
        self._corpus, self._seed = corpus, seed
        self.windows = corpus.count_windows(["left"])
        self._scored = [part for part in (TEST, HELD_OUT) if self.windows.get(part)]

    def _file(self, cell: Cell) -> Location:
        return fitted_file(self._corpus.run, cell)

    def weights(self, cell: Cell) -> Arrays:
        return under("weights", read_arrays(self._file(cell)))

    def _situations(self, part: str, cycles: Sequence[int], inputs: int) -> np.ndarray:
        return situations_at(self._corpus.load(_STAGE, part)["positions"], cycles, inputs)

    def _errors(self, part: str, errors: np.ndarray) -> Row:
        owners = self._corpus.load(_STAGE, part)["owners"]
        return window_errors(np.abs(errors), owners, self._corpus.counts[part])

    def lstm_trial(self, cell: Cell) -> Row:
        inputs, ahead = cell["inputs"], cell["situations"] - 1
        train, check = (self._situations(p, range(-ahead, 2), inputs) for p in (TRAIN, VALIDATION))
        schedule = Schedule(lstm.LEARNING_RATE, lstm.BATCH, cell["epochs"])
        found = lstm.train_lstm(train, check, cell["units"], schedule, self._seed + cell["repeat"])
        kept = prefixed("weights", found.weights)
        result: Row = {"trained_epochs": found.epochs}
        for part in self._scored:
            past = self._situations(part, range(-ahead, 1), inputs)
            truth, kept[part] = (
                self._situations(part, [ahead], inputs),
                lstm.roll_forward(found.weights, past),
            )
            guesses = {
                "LSTM": kept[part][:, -1],
                "nothing moves": past[:, -1],
                "constant velocity": past[:, -1] + ahead * (past[:, -1] - past[:, -2]),
            }
            result[part] = {
                n: self._errors(part, np.abs(g - truth[:, 0]).mean(1)) for n, g in guesses.items()
            }
        write_arrays(self._file(cell), kept)
        return result

    def dnn_trial(self, cell: Cell) -> Row:
        cycles, inputs = offsets(cell["model"], cell["situations"]), cell["inputs"]
        train, check = (self._situations(part, cycles, inputs) for part in (TRAIN, VALIDATION))
        schedule = Schedule(cell["learning_rate"], dnn.BATCH, cell["epochs"])
        seed = self._seed + cell["repeat"]
        found = dnn.train_dnn(train, check, cell["layers"], cell["width"], schedule, seed)
        result: Row = {"trained_epochs": found.epochs, "validation_mae": found.error}
        for part in self._scored:
            given = {"true": self._situations(part, cycles, inputs)}
            if "lstm" in cell:
                futures = read_arrays(self._file(cell["lstm"]))[part]
                given["predicted"] = np.concatenate([given["true"][:, :1], futures], axis=1)
            truth = window_scores(self.windows[part])
            result[part] = {
                n: self._errors(part, dnn.evaluate(found.weights, s) - truth)
                for n, s in given.items()
            }
        write_arrays(self._file(cell), prefixed("weights", found.weights))
        return result

    def run(self, dnn_cells: Sequence[Cell]) -> dict[str, Row]:
        """The results of these DNN trials and of the LSTMs that they need, by digest."""
        run, dnns = self._corpus.run, {digest(cell): cell for cell in dnn_cells}
        needed = sorted(
            (c["lstm"] for c in dnn_cells if "lstm" in c), key=lambda c: -c["situations"]
        )
        lstms = {digest(cell): cell for cell in needed}
        if missing_cells(run, [*lstms.values(), *dnns.values()]):
            self._corpus.extract(_STAGE, _windows, [TRAIN, VALIDATION, *self._scored], "Situations")
        results = run_grid(self.lstm_trial, [*lstms.values()], run, "LSTM trials", gpu_share())
        results += run_grid(self.dnn_trial, [*dnns.values()], run, "DNN trials")
        return dict(zip([*lstms, *dnns], results, strict=True))

    def tables(self, grid: PaperGrid) -> dict[str, list[Row]]:
        """For the test matches, and for a pairing that was held out, the three tables' rows."""
        rows: list[tuple[Row, list[Cell], str]] = []
        for inputs in dict.fromkeys(grid.inputs):
            for network, (table, name, model, count) in itertools.product(
                grid.networks, grid.tables()
            ):
                cells = [grid.dnn(model, inputs, count, network, r) for r in range(grid.seeds)]
                row = _row(table, name, inputs, count, network == _PUBLISHED_NETWORK) | network
                rows.append((row, cells, "predicted" if name == "Multiple-Predict" else "true"))
            for count in dict.fromkeys(grid.situations):
                cells = [
                    grid.lstm(inputs, count, r) for r in range(min(grid.seeds, grid.lstm_seeds))
                ]
                for name in ("LSTM", "nothing moves", "constant velocity"):
                    row = _row(3, name, inputs, count, grid.units == lstm.UNITS)
                    rows.append((row, cells if name == "LSTM" else cells[:1], name))
        results = self.run([cell for row, cells, _ in rows if row["table"] != 3 for cell in cells])
        rows.sort(key=lambda entry: entry[0]["table"])
        return {
            part: [
                row | mean_error([results[digest(c)][part][key] for c in cells])
                for row, cells, key in rows
            ]
            for part in self._scored
        }


def _row(table: int, name: str, inputs: int, situations: int, as_published: bool) -> Row:
    paper = published_error(table, name, inputs, situations) if as_published else None
    return {
        "table": table,
        "model": name,
        "inputs": inputs,
        "situations": situations,
        "paper_mae": paper,
    }
