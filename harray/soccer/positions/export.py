"""`export`: a model's position network as one C header."""

import textwrap

import jinja2
import numpy as np

from harray import __version__
from harray.errors import InputError
from harray.results.records import Result
from harray.results.situations import WrittenHeader
from harray.runtime.storage.locations import Location, Where
from harray.runtime.storage.model_file import Arrays, under
from harray.runtime.storage.outputs import HEADER, Made, claim_files, require_replaceable
from harray.soccer.best.evaluator import FORM
from harray.soccer.best.reach import AWAY, GOAL_LINE
from harray.soccer.learning.form import PRIOR_CYCLES, USUAL_RATE
from harray.soccer.learning.layers import layers_named
from harray.soccer.learning.situations import HORIZON
from harray.soccer.pitch import BENCH_Y
from harray.soccer.rating.models import SHIPPED_MODEL, Model

_SUFFIXES = (".h", ".hpp", ".hh")


def export(
    output: Where, model: Where | None = None, *, overwrite: bool = False
) -> Result[WrittenHeader]:
    """Write a header that rates as `rate_positions` does. None is the shipped model."""
    header, source = Location.of(output), Location.of(SHIPPED_MODEL if model is None else model)
    with claim_files([header], [source]):
        if not header.name.lower().endswith(_SUFFIXES):
            raise InputError(f"{header} must end in .h")
        rater = Model.load(source)
        if not (network := under("positions", rater.arrays)):
            remedy = "the method 'best'" if rater.method == "paper" else "this model as --start"
            raise InputError(f"{source} has no position network; run `train` with {remedy}")
        checksum = rater.checksum()
        require_replaceable(header, Made(HEADER, checksum), overwrite)
        form_weight = float(under("evaluator", rater.arrays)[FORM][0])
        header.write_bytes(_source(network, form_weight, checksum).encode())
    return Result(WrittenHeader(header=str(header), model=checksum))


def _source(network: Arrays, form_weight: float, checksum: str) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return templates.get_template("header.h.jinja").render(
        version=__version__,
        checksum=checksum,
        arrays={name.replace(".", "_"): _literals(array) for name, array in network.items()},
        shapes={
            name: [matrix.shape for matrix, _ in layers_named(network, name)]
            for name in ("ball", "probes", "head")
        },
        probes=len(network["lead"]),
        away=AWAY,
        bench=abs(BENCH_Y),
        goal_line=GOAL_LINE,
        horizon=HORIZON,
        form_weight=form_weight,
        prior_cycles=PRIOR_CYCLES,
        usual_rate=USUAL_RATE,
    )


def _literals(array: np.ndarray) -> str:
    """The shortest digits that give each float32 back."""
    numbers = [f"{value!s}f," for value in array.astype(np.float32).ravel()]
    lines = (" ".join(numbers[first : first + 6]) for first in range(0, len(numbers), 6))
    return textwrap.indent("\n".join(lines), "    ")
