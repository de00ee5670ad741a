"""`harray skeleton ...`: the commands that make data sets and models."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from harray import skeleton
from harray.cli import skeleton_use
from harray.cli.options import (
    Commands,
    Result,
    add_command,
    add_output,
    add_overwrite,
    given,
    list_of,
)
from harray.cli.skeleton_use import PROTOCOLS, SOURCES, add_layout
from harray.methods import DETECTOR, METHODS

_READING = ("labels", "layout", "exclude")
_SHARED = (
    *_READING,
    "method",
    "k",
    "k_per_class",
    "levels",
    "c",
    "seed",
    "seeds",
    "class_weight",
    "updates",
    "address",
)


def add_commands(commands: Commands) -> None:
    summary = "recognise actions in skeleton recordings"
    parent = commands.add_parser("skeleton", help=summary, description=summary)
    group = parent.add_subparsers(required=True, metavar="COMMAND")

    summary = "write synthetic clips in NTU's format"
    parser = add_command(group, "synth", summary, _synth, ray=True, seed=True)
    add_output(parser, "DIR", "the folder to write them into")
    parser.add_argument("--clips", required=True, type=int, metavar="N", help="NTU60 has 56880")

    summary = "make a data set from files of poses and their labels"
    parser = add_command(group, "ingest", summary, _ingest, ray=True)
    parser.add_argument("sources", nargs="+", metavar="SRC", help=SOURCES)
    add_output(parser, "DATA", "the data set to make or add to")
    _add_reading(parser)

    _add_sweep(group)
    _add_train(group)
    skeleton_use.add_commands(group)


def _add_reading(parser: ArgumentParser) -> None:
    columns = "file and label, and perhaps group, split, start and end (default: folder names)"
    parser.add_argument("--labels", metavar="TABLE", help=f"a table with the columns {columns}")
    add_layout(parser, "told by the files")
    parser.add_argument(
        "--exclude", metavar="LIST", help="a file that names NTU clips to leave out"
    )


def _add_training(
    parser: ArgumentParser, method: str, kind: Callable[[str], object], ks: str
) -> None:
    add = parser.add_argument
    add("data", nargs="+", metavar="DATA", help=f"a data set from `ingest`; or {SOURCES}")
    _add_reading(parser)
    methods = "the published one, harray's more accurate one, or one for untrimmed recordings"
    add(
        "--method",
        choices=(*METHODS, DETECTOR),
        help=f"{methods} (default: {method}; detector for spans)",
    )
    either = parser.add_mutually_exclusive_group()
    either.add_argument(
        "-k", type=kind, help=f"key poses, or a detector's channels (default: {ks})"
    )
    each = "for the paper's method, one K for each class, in the classes' order"
    either.add_argument("--k-per-class", type=list_of(int), metavar="K,K,...", help=each)
    add("--seeds", type=int, metavar="N", help="repeat with N seeds, and give the mean and spread")
    add("--class-weight", choices=["balanced"], help="make each class weigh as much as any other")
    add("--updates", type=int, metavar="N", help="of a detector's weights (default: 800 to 5000)")


def _add_sweep(group: Commands) -> None:
    summary = "score every combination of key poses, pyramid levels and protocol"
    parser = add_command(group, "sweep", summary, _sweep, ray=True, seed=True)
    add = parser.add_argument
    add_output(parser, "RUN", "the folder for the results and the report")
    _add_training(parser, "paper", list_of(int), "4,8,16,32,64; best 8,16; detector 64")
    default = "xsub,xview for NTU, else the first that the labels allow"
    add("--protocol", dest="protocols", type=list_of(str), help=f"{PROTOCOLS} (default: {default})")
    add(
        "--levels",
        type=list_of(int),
        help="of the pyramid or the network (default: 2,3,4; detector 4,6)",
    )
    add("-c", "-C", type=list_of(float), help="C (default: 1; best 1,10,100; detector 20)")


def _add_train(group: Commands) -> None:
    summary = "train a model and save it"
    parser = add_command(group, "train", summary, _train, ray=True, seed=True)
    add = parser.add_argument
    add_output(parser, "MODEL", "the model's file; its report is MODEL.html")
    _add_training(parser, "best", int, "16; paper 32; detector 64")
    add("--protocol", help=f"{PROTOCOLS} (default: fit on every clip)")
    add("--levels", type=int, help="of the pyramid or the network (default: 3; detector 5)")
    add("-c", "-C", type=float, help="C (default: 10; paper 1; detector 20)")
    add("--fps", type=float, help="the frame rate of a detector's recordings (default: 30)")
    add_overwrite(parser)


def _synth(arguments: Namespace) -> Result:
    return skeleton.synth(arguments.output, arguments.clips, **given(arguments, "seed", "address"))


def _ingest(arguments: Namespace) -> Result:
    options = given(arguments, *_READING, "address")
    return skeleton.ingest(arguments.sources, arguments.output, **options)


def _sweep(arguments: Namespace) -> Result:
    options = given(arguments, *_SHARED, "protocols")
    return skeleton.sweep(arguments.data, arguments.output, **options)


def _train(arguments: Namespace) -> Result:
    options = given(arguments, *_SHARED, "protocol", "fps", "overwrite")
    return skeleton.train(arguments.data, arguments.output, **options)
