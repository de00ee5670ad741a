"""`harray soccer sweep`, `train`, `evaluate`, `rate`, `live` and `export`."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

from harray import soccer
from harray.cli.options import (
    Commands,
    Result,
    add_command,
    add_method,
    add_output,
    add_overwrite,
    given,
    list_of,
    without_blas_threads,
)

_SHARED = ("method", "hold_out", "seed", "address", "epochs", "units")
_PAPER = ("inputs", "situations", "layers", "width", "learning_rate")
LOG = "a game log, or a stored match's .parquet file"
SOURCES = "a game log, a stored match, or a folder or archive of either"
MODEL = "a file from `train` (default: the model that comes with harray)"


def add_commands(commands: Commands) -> None:
    summary = "compute the paper's tables, or search and test `best`, through Ray Tune"
    parser = add_command(commands, "sweep", summary, _sweep, ray=True, seed=True)
    add_output(parser, "RUN", "the folder for the results and the report")
    add_method(parser, "paper")
    parser.add_argument(
        "--seeds",
        type=int,
        metavar="N",
        help="times to train each network (default: 5; for best 3)",
    )
    paper = _add_training(parser, list_of, "2,24,46", "3,5")
    paper.add_argument(
        "--lstm-seeds",
        type=int,
        metavar="N",
        help="times to train each LSTM, up to --seeds (default: 2)",
    )

    summary = "train a situation model and save it"
    parser = add_command(commands, "train", summary, _train, ray=True, seed=True)
    add_output(parser, "MODEL", "the model's file; its report is MODEL.html")
    add_method(parser, "best")
    add_overwrite(parser)
    begin = parser.add_mutually_exclusive_group().add_argument
    begin("--start", metavar="MODEL", help="the model to go on from (default: harray's own)")
    begin("--from-scratch", action="store_true", help="begin from random weights")
    _add_training(parser, lambda kind: kind, "46", "3")

    summary = "score a model on some matches, by team and by pairing"
    parser = add_command(commands, "evaluate", summary, _evaluate, ray=True)
    parser.add_argument("matches", nargs="+", metavar="MATCHES", help=SOURCES)
    parser.add_argument("--model", help=MODEL)

    summary = "rate every cycle of a match, or of many"
    parser = add_command(commands, "rate", summary, _rate, ray=True)
    parser.add_argument("logs", nargs="+", metavar="LOG", help=SOURCES)
    parser.add_argument("--model", help=MODEL)
    parser.add_argument(
        "-o", "--output", dest="table", help="write the ratings as .csv or .parquet"
    )
    parser.add_argument("--html", metavar="FILE", help="write a replay of one match")
    add_overwrite(parser)

    parser = add_command(commands, "live", "rate a match while a server plays it", _live)
    summary = "a folder that matches are being played into on this machine, to join one"
    parser.add_argument("campaign", nargs="?", metavar="MATCHES", help=summary)
    parser.add_argument("--match", metavar="NAME", help="which of them (default: the newest)")
    parser.add_argument("--host", help="the server's machine (default: 127.0.0.1)")
    parser.add_argument("--port", type=int, help="the players' port (default: 6000)")
    parser.add_argument("--model", help=MODEL)
    parser.add_argument(
        "--timeout",
        type=float,
        metavar="S",
        help="seconds without a packet before giving up (default: 15)",
    )

    parser = add_command(commands, "export", "write a model as a header for C and C++", _export)
    add_output(parser, "FILE.h", "the header")
    parser.add_argument("--model", help=MODEL)
    add_overwrite(parser)


def _add_training(
    parser: ArgumentParser, values: Callable[[Any], Any], inputs: str, situations: str
) -> Any:
    add = parser.add_argument
    add("matches", metavar="MATCHES", help="a folder from `play` or `ingest`")
    summary = "score this team's matches, or those of a pairing A+B, and never train on them"
    add("--hold-out", action="append", metavar="TEAM", help=summary)
    add("--epochs", type=int, metavar="N", help="the most epochs of any network")
    paper = parser.add_argument_group("the paper's method")
    add = paper.add_argument
    add(
        "--inputs",
        type=values(_inputs),
        help="2: the ball; 24: and the left team; 46: everyone; in a sweep, image: a picture of "
        f"everyone (default: {inputs})",
    )
    add(
        "--situations",
        type=values(int),
        help=f"frames that a network sees, with the current one (default: {situations})",
    )
    add("--layers", type=values(int), help="the DNN's hidden layers (default: 20)")
    add("--width", type=values(int), help="the width of those layers (default: 16)")
    add("--learning-rate", type=values(float), help="the DNN's learning rate (default: 0.001)")
    add("--units", type=int, help="the LSTM's units (default: 512)")
    return paper


def _inputs(word: str) -> int | str:
    return int(word) if word.isdecimal() else word


def _sweep(arguments: Namespace) -> Result:
    options = given(arguments, *_SHARED, *_PAPER, "seeds", "lstm_seeds")
    return soccer.sweep(arguments.matches, arguments.output, **options)


def _train(arguments: Namespace) -> Result:
    options = given(arguments, *_SHARED, *_PAPER, "overwrite", "start", "from_scratch")
    return soccer.train(arguments.matches, arguments.output, **options)


def _evaluate(arguments: Namespace) -> Result:
    return soccer.evaluate(arguments.matches, **given(arguments, "model", "address"))


@without_blas_threads
def _rate(arguments: Namespace) -> Result:
    logs = arguments.logs if len(arguments.logs) > 1 else arguments.logs[0]
    return soccer.rate(logs, **given(arguments, "model", "table", "html", "overwrite", "address"))


def _export(arguments: Namespace) -> Result:
    return soccer.export(arguments.output, **given(arguments, "model", "overwrite"))


@without_blas_threads
def _live(arguments: Namespace) -> None:
    from harray.report.rating_tables import live_line

    in_place = arguments.stdout.isatty() and not arguments.json
    try:
        for cycle in soccer.live(
            **given(arguments, "host", "port", "model", "timeout", "campaign", "match")
        ):
            line = json.dumps(cycle.as_dict()) if arguments.json else live_line(cycle)
            arguments.stdout.write(f"\r\x1b[K{line}" if in_place else f"{line}\n")
            arguments.stdout.flush()
    finally:
        if in_place:
            arguments.stdout.write("\n")
