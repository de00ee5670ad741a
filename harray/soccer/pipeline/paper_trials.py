"""The paper's LSTMs and DNNs as Ray Tune trials, and table rows from their results."""

from collections.abc import Sequence

import numpy as np

from harray.results.situations import ErrorRow, Scores
from harray.runtime.cluster.nodes import gpu_share
from harray.runtime.runs.experiments import Experiment
from harray.runtime.runs.trials import Config, Measures, weights_file
from harray.runtime.storage.locations import digest
from harray.runtime.storage.model_file import Arrays, prefixed, under
from harray.runtime.storage.scratch import read_arrays, write_arrays
from harray.soccer.learning.baselines import motion_baselines
from harray.soccer.learning.metrics import mean_error, window_errors
from harray.soccer.learning.schedule import Schedule
from harray.soccer.learning.situations import window_scores, windows
from harray.soccer.learning.splits import HELD_OUT, TEST, TRAIN, VALIDATION
from harray.soccer.logs.gamelog import GameLog
from harray.soccer.paper import dnn, lstm
from harray.soccer.paper.grid import Row
from harray.soccer.paper.inputs import CONTEXT, IMAGE, coordinate_count, offsets, situations_at
from harray.soccer.pipeline.corpus import Corpus

_STAGE = "windows"


def _windows(log: GameLog, part: str, place: int) -> Arrays:
    rows = windows(log, "left").rows(CONTEXT, CONTEXT)
    return {"positions": log.positions[rows], "owners": np.full(len(rows), place)}


class PaperTrials:
    def __init__(self, corpus: Corpus, seed: int) -> None:
        self._corpus, self._run, self._seed = corpus, corpus.run, seed
        self.windows = corpus.count_windows(["left"])
        self._scored = [part for part in (TEST, HELD_OUT) if self.windows.get(part)]

    def scores(self, rows: Sequence[Row]) -> dict[str, Scores]:
        """For the test matches, and for a pairing that was held out. Trials run as needed."""
        configs = {digest(config): config for row in rows for config in row.trials}
        lstms = [config for config in configs.values() if "units" in config]
        lstms.sort(key=lambda config: -config["situations"])  # the longest first
        dnns = [config for config in configs.values() if "units" not in config]
        first = Experiment(
            self._run,
            "LSTM trials",
            self._lstm_trial,
            "validation_loss",
            "min",
            "lstm",
            gpu_share(),
        )
        second = Experiment(self._run, "DNN trials", self._dnn_trial, "validation_mae", "min")
        found = first.grid(lstms, self._prepare) + second.grid(dnns, self._prepare)
        measured = dict(zip(map(digest, lstms + dnns), found, strict=True))

        def error_row(row: Row, part: str) -> ErrorRow:
            seeds = [measured[digest(config)][part][row.errors] for config in row.trials]
            return ErrorRow(**row.heading, **vars(mean_error(seeds)))

        return {part: Scores([error_row(row, part) for row in rows]) for part in self._scored}

    def weights(self, config: Config | str) -> Arrays:
        return under("weights", read_arrays(weights_file(self._run, config)))

    def _prepare(self, configs: list[Config]) -> None:
        self._corpus.extract(_STAGE, _windows, [TRAIN, VALIDATION, *self._scored], "Situations")

    def _situations(self, part: str, cycles: Sequence[int], inputs: int) -> np.ndarray:
        return situations_at(self._corpus.load(_STAGE, part)["positions"], cycles, inputs)

    def _errors(self, part: str, errors: np.ndarray) -> Measures:
        owners = self._corpus.load(_STAGE, part)["owners"]
        return window_errors(np.abs(errors), owners, self._corpus.counts[part])

    def _lstm_trial(self, config: Config) -> Measures:
        from harray.soccer.paper.lstm_training import train_lstm  # only trials import torch

        inputs, ahead = config["inputs"], config["situations"] - 1
        train, check = (self._situations(p, range(-ahead, 2), inputs) for p in (TRAIN, VALIDATION))
        schedule = Schedule(lstm.LEARNING_RATE, lstm.BATCH, config["epochs"])
        found = train_lstm(train, check, config["units"], schedule, self._seed + config["repeat"])
        kept = prefixed("weights", found.weights)
        measures: Measures = {"trained_epochs": found.epochs, "validation_loss": found.error}
        for part in self._scored:
            past = self._situations(part, range(-ahead, 1), inputs)
            truth = self._situations(part, [ahead], inputs)[:, 0]
            kept[part] = lstm.roll_forward(found.weights, past)
            guesses = {"LSTM": kept[part][:, -1]} | motion_baselines(
                past[:, -1], past[:, -2], ahead
            )
            measures[part] = {
                name: self._errors(part, np.abs(guess - truth).mean(axis=1))
                for name, guess in guesses.items()
            }
        write_arrays(weights_file(self._run, config), kept)
        return measures

    def _dnn_trial(self, config: Config) -> Measures:
        cycles = offsets(config["model"], config["situations"])
        inputs = coordinate_count(config["inputs"])
        train, check = (self._situations(part, cycles, inputs) for part in (TRAIN, VALIDATION))
        schedule = Schedule(config["learning_rate"], dnn.BATCH, config["epochs"])
        seed = self._seed + config["repeat"]
        if config["inputs"] == IMAGE:
            from harray.soccer.paper import image_network

            found = image_network.train_image_network(train, check, schedule, seed)
            evaluate = image_network.evaluate
        else:
            found = dnn.train_dnn(train, check, config["layers"], config["width"], schedule, seed)
            evaluate = dnn.evaluate
        measures: Measures = {"trained_epochs": found.epochs, "validation_mae": found.error}
        for part in self._scored:
            given = {"true": self._situations(part, cycles, inputs)}
            if config["lstm"]:
                futures = read_arrays(weights_file(self._run, config["lstm"]))[part]
                given["predicted"] = np.concatenate([given["true"][:, :1], futures], axis=1)
            truth = window_scores(self.windows[part])
            measures[part] = {
                name: self._errors(part, evaluate(found.weights, situations) - truth)
                for name, situations in given.items()
            }
        write_arrays(weights_file(self._run, config), prefixed("weights", found.weights))
        return measures
