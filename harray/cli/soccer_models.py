"""`harray soccer sweep`, `train`, `rate` and `live`."""

from __future__ import annotations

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
)

_SHARED = ("method", "hold_out", "seed", "address", "epochs", "units")
_PAPER = ("inputs", "situations", "layers", "width", "learning_rate")
LOG = "a game log, or a stored match's .parquet file"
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
    _add_training(parser, lambda kind: kind, "46", "3")

    parser = add_command(commands, "rate", "rate every cycle of a match", _rate)
    parser.add_argument("log", metavar="LOG", help=LOG)
    parser.add_argument("--model", help=MODEL)
    parser.add_argument(
        "-o", "--output", dest="table", help="write the ratings as .csv or .parquet"
    )
    parser.add_argument("--html", metavar="FILE", help="write a replay")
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


def _add_training(
    parser: ArgumentParser, values: Callable[[Any], Any], inputs: str, situations: str
) -> Any:
    add = parser.add_argument
    add("matches", metavar="MATCHES", help="a folder from `play` or `ingest`")
    add("--hold-out", action="append", metavar="A+B", help="score this pairing, never train on it")
    add("--epochs", type=int, metavar="N", help="the most epochs of any network")
    paper = parser.add_argument_group("the paper's method")
    add = paper.add_argument
    add(
        "--inputs",
        type=values(int),
        help=f"2: the ball; 24: and the left team; 46: everyone (default: {inputs})",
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


def _sweep(arguments: Namespace) -> Result:
    options = given(arguments, *_SHARED, *_PAPER, "seeds", "lstm_seeds")
    return soccer.sweep(arguments.matches, arguments.output, **options)


def _train(arguments: Namespace) -> Result:
    options = given(arguments, *_SHARED, *_PAPER, "overwrite")
    return soccer.train(arguments.matches, arguments.output, **options)


def _rate(arguments: Namespace) -> Result:
    return soccer.rate(arguments.log, **given(arguments, "model", "table", "html", "overwrite"))


def _live(arguments: Namespace) -> None:
    from harray.report.text import live_line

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
