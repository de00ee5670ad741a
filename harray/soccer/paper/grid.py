"""The paper's experiments: which networks are trained, and which table rows they make."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from harray.errors import InputError
from harray.options import MAX_TRIALS, require_within
from harray.runtime.storage.locations import digest
from harray.soccer.learning.baselines import MOTION_BASELINES
from harray.soccer.learning.schedule import PAPER_EPOCHS
from harray.soccer.paper import dnn, lstm
from harray.soccer.paper.inputs import IMAGE, INPUTS, MAX_SITUATIONS, coordinate_count
from harray.soccer.paper.published import published_error

Config = dict[str, Any]

_PUBLISHED_NETWORK = {"layers": dnn.LAYERS, "width": dnn.WIDTH, "learning_rate": dnn.LEARNING_RATE}


class Row(NamedTuple):
    heading: dict[str, Any]  # the fields of an `ErrorRow` that say what it is
    trials: list[Config]  # one for each seed
    errors: str  # which of those trials' errors it shows


@dataclass(frozen=True)
class PaperGrid:
    inputs: Sequence[int | str] = INPUTS
    situations: Sequence[int] = (3, 5)
    layers: Sequence[int] = (dnn.LAYERS,)
    width: Sequence[int] = (dnn.WIDTH,)
    learning_rate: Sequence[float] = (dnn.LEARNING_RATE,)
    units: int = lstm.UNITS
    epochs: int = PAPER_EPOCHS
    seeds: int = 5
    lstm_seeds: int = 2  # an LSTM takes as long as fifty DNNs

    def __post_init__(self) -> None:
        if not self.inputs or not set(self.inputs) <= {*INPUTS, IMAGE}:
            raise InputError(f"the inputs must be among 2, 24 and 46, or {IMAGE}")
        require_within("situations", self.situations, 2, MAX_SITUATIONS)
        require_within("layers", self.layers, 1, 200)
        require_within("width", self.width, 1, 4096)
        require_within("the learning rate", self.learning_rate, 1e-8, 1.0)
        require_within("units", [self.units], 1, 4096)
        require_within("epochs", [self.epochs], 1, 100_000)
        require_within("seeds", [self.seeds, self.lstm_seeds], 1, 100)
        if 12 * self.seeds * len(self.situations) * len(self.networks) > MAX_TRIALS:
            raise InputError(f"a grid may have {MAX_TRIALS:,} trials at most")

    @property
    def networks(self) -> list[Config]:
        axes = itertools.product(self.layers, self.width, self.learning_rate)
        return [
            dict(zip(_PUBLISHED_NETWORK, values, strict=True)) for values in dict.fromkeys(axes)
        ]

    def lstm(self, inputs: int | str, situations: int, repeat: int) -> Config:
        shape = {"inputs": coordinate_count(inputs), "situations": situations, "units": self.units}
        return shape | {"epochs": self.epochs, "repeat": repeat % self.lstm_seeds}

    def dnn(
        self, model: int, inputs: int | str, situations: int, network: Config, repeat: int
    ) -> Config:
        """Model 4 is scored twice: on true futures, and on those of the LSTM that is named."""
        if inputs == IMAGE:  # its layers are fixed, so a grid over the DNN's trains it once
            network = network | {"layers": 0, "width": 0}
        config = {"model": model, "inputs": inputs, "situations": situations, **network}
        simulator = digest(self.lstm(inputs, situations, repeat)) if model == 4 else None
        return config | {"epochs": self.epochs, "repeat": repeat, "lstm": simulator}

    def rows(self) -> Iterator[Row]:
        for inputs in dict.fromkeys(self.inputs):
            for network, (table, name, model, count) in itertools.product(
                self.networks, self._dnns()
            ):
                trials = [self.dnn(model, inputs, count, network, r) for r in range(self.seeds)]
                heading = _heading(table, name, inputs, count, network == _PUBLISHED_NETWORK)
                yield Row(
                    heading | network, trials, "predicted" if name == "Multiple-Predict" else "true"
                )
            for count in dict.fromkeys(self.situations):
                seeds = range(min(self.seeds, self.lstm_seeds))
                trials = [self.lstm(inputs, count, repeat) for repeat in seeds]
                for name in ("LSTM", *MOTION_BASELINES):
                    heading = _heading(
                        3, name, coordinate_count(inputs), count, self.units == lstm.UNITS
                    )
                    yield Row(heading, trials if name == "LSTM" else trials[:1], name)

    def _dnns(self) -> Iterator[tuple[int, str, int, int]]:
        """Each DNN row's table, name, model and number of situations."""
        counts = list(dict.fromkeys(self.situations))
        in_table_2 = 5 if 5 in counts else max(counts)
        for model in (1, 2, 3, 4):
            yield 2, f"Model {model}", model, 1 if model == 1 else in_table_2
        yield 5, "Single", 1, 1
        for name, model in (("Multiple-Past", 3), ("Multiple-Future", 4), ("Multiple-Predict", 4)):
            yield from ((5, name, model, count) for count in counts)


def _heading(
    table: int, name: str, inputs: int | str, situations: int, as_published: bool
) -> Config:
    paper = published_error(table, name, inputs, situations) if as_published else None
    shape = {"inputs": inputs, "situations": situations}
    return {"table": table, "model": name, **shape, "paper_mae": paper}
