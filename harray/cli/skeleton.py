"""`harray skeleton ...`"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from harray import skeleton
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

_SOURCES = "a .skeleton file, a folder of them, or a zip or tar archive"
_SHARED = ("method", "k", "k_per_class", "levels", "c", "seed", "address")
_PROTOCOLS = "xsub, xview, xsubview, xsub120 or xset120"


def add_commands(commands: Commands) -> None:
    summary = "recognise actions in skeleton recordings"
    parent = commands.add_parser("skeleton", help=summary, description=summary)
    group = parent.add_subparsers(required=True, metavar="COMMAND")

    summary = "write synthetic clips in NTU's format"
    parser = add_command(group, "synth", summary, _synth, ray=True, seed=True)
    add_output(parser, "DIR", "the folder to write them into")
    parser.add_argument("--clips", required=True, type=int, metavar="N", help="NTU60 has 56880")

    summary = "parse NTU RGB+D files into a Parquet data set"
    parser = add_command(group, "ingest", summary, _ingest, ray=True)
    parser.add_argument("sources", nargs="+", metavar="SRC", help=_SOURCES)
    add_output(parser, "DATA", "the data set to make or add to")
    parser.add_argument("--exclude", metavar="LIST", help="a file that names clips to leave out")

    _add_sweep(group)
    _add_train(group)

    parser = add_command(group, "predict", "label clips with a model", _predict)
    parser.add_argument("model", metavar="MODEL", help="a file from `train`")
    parser.add_argument("sources", nargs="+", metavar="SRC", help=_SOURCES)
    parser.add_argument("--top", type=int, metavar="N", help="classes to give (default: 3)")


def _add_ks(parser: ArgumentParser, kind: object, summary: str) -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument("-k", type=kind, help=summary)  # type: ignore[arg-type]
    each = "for the paper's method, one K for each class, in the classes' order"
    either.add_argument("--k-per-class", type=list_of(int), metavar="K,K,...", help=each)


def _add_sweep(group: Commands) -> None:
    summary = "score every combination of key poses, pyramid levels and protocol"
    parser = add_command(group, "sweep", summary, _sweep, ray=True, seed=True)
    add = parser.add_argument
    add("data", metavar="DATA", help="a data set from `ingest`")
    add_output(parser, "RUN", "the folder for the results and the report")
    add_method(parser, "paper")
    add(
        "--protocol",
        dest="protocols",
        type=list_of(str),
        help=f"{_PROTOCOLS} (default: xsub,xview)",
    )
    _add_ks(parser, list_of(int), "key poses (default: 4,8,16,32,64; for best 8,16)")
    add("--levels", type=list_of(int), help="levels of the pyramid (default: 2,3,4)")
    add("-c", "-C", type=list_of(float), help="the classifier's C (default: 1; for best 1,10,100)")


def _add_train(group: Commands) -> None:
    summary = "train a model and save it"
    parser = add_command(group, "train", summary, _train, ray=True, seed=True)
    add = parser.add_argument
    add("data", metavar="DATA", help="a data set from `ingest`")
    add_output(parser, "MODEL", "the model's file; its report is MODEL.html")
    add_method(parser, "best")
    add("--protocol", help=f"{_PROTOCOLS} (default: fit on every clip)")
    _add_ks(parser, int, "key poses (default: 16; for paper 32)")
    add("--levels", type=int, help="levels of the pyramid (default: 3)")
    add("-c", "-C", type=float, help="the classifier's C (default: 10; for paper 1)")
    add_overwrite(parser)


def _synth(arguments: Namespace) -> Result:
    return skeleton.synth(arguments.output, arguments.clips, **given(arguments, "seed", "address"))


def _ingest(arguments: Namespace) -> Result:
    options = given(arguments, "exclude", "address")
    return skeleton.ingest(arguments.sources, arguments.output, **options)


def _sweep(arguments: Namespace) -> Result:
    options = given(arguments, *_SHARED, "protocols")
    return skeleton.sweep(arguments.data, arguments.output, **options)


def _train(arguments: Namespace) -> Result:
    options = given(arguments, *_SHARED, "protocol", "overwrite")
    return skeleton.train(arguments.data, arguments.output, **options)


def _predict(arguments: Namespace) -> Result:
    return skeleton.predict(arguments.model, arguments.sources, **given(arguments, "top"))
