"""`harray skeleton ...`: the commands that use a model."""

import json
import sys
from argparse import ArgumentParser, Namespace

from harray import skeleton
from harray.cli.options import (
    Commands,
    Result,
    add_command,
    add_overwrite,
    given,
    without_blas_threads,
)
from harray.errors import InputError
from harray.runtime.progress import say

SOURCES = "a file of poses, a folder of them, or a zip or tar archive"
PROTOCOLS = "split, groups or random; for NTU xsub, xview, xsubview, xsub120 or xset120"

_LAYOUTS = "coco17, coco18, body25, mediapipe33, holistic75, hand21, leap20, kinect1 or kinect2"
_COMPLAINTS = 10


def add_layout(parser: ArgumentParser, default: str) -> None:
    summary = f"the files' joints: {_LAYOUTS}, or a layout's file (default: {default})"
    parser.add_argument("--layout", metavar="NAME", help=summary)


def add_commands(group: Commands) -> None:
    parsers = [
        evaluate := add_command(
            group, "evaluate", "score a model on a data set", _evaluate, ray=True
        ),
        predict := add_command(group, "predict", "label clips with a model", _predict),
        detect := add_command(group, "detect", "find the actions in untrimmed recordings", _detect),
        add_command(
            group, "live", "report actions as JSON lines, from a frame a line on stdin", _live
        ),
    ]
    for parser in parsers:
        parser.add_argument("model", metavar="MODEL", help="a file from `train`")
    evaluate.add_argument("data", metavar="DATA", help="a data set from `ingest`")
    evaluate.add_argument("--protocol", help=f"{PROTOCOLS} (default: score every clip)")
    evaluate.add_argument("-o", "--output", metavar="DIR", help="a folder for the report and table")
    for parser in (predict, detect):
        parser.add_argument("sources", nargs="+", metavar="SRC", help=f"{SOURCES}; or a data set")
        parser.add_argument("-o", "--output", metavar="TABLE", help="a .csv file to write")
        add_layout(parser, "told by the files, or else the model's")
        add_overwrite(parser)
    predict.add_argument("--top", type=int, metavar="N", help="classes to give (default: 3)")
    detect.add_argument("--html", metavar="FILE", help="a page with a timeline and the skeletons")


def _evaluate(arguments: Namespace) -> Result:
    options = given(arguments, "output", "protocol", "address")
    return skeleton.evaluate(arguments.model, arguments.data, **options)


@without_blas_threads
def _predict(arguments: Namespace) -> Result:
    options = given(arguments, "output", "top", "layout", "overwrite")
    return skeleton.predict(arguments.model, arguments.sources, **options)


def _detect(arguments: Namespace) -> Result:
    options = given(arguments, "output", "html", "layout", "overwrite")
    return skeleton.detect(arguments.model, arguments.sources, **options)


def _live(arguments: Namespace) -> None:
    from harray.skeleton.applying.live_input import LiveCounts, lines_of

    def complain(message: str) -> None:
        if counts.malformed <= _COMPLAINTS:
            say(message)

    counts = LiveCounts()
    for event in skeleton.live(arguments.model, lines_of(sys.stdin.buffer), counts, complain):
        print(json.dumps(vars(event)), file=arguments.stdout, flush=True)
    if counts.malformed == counts.frames > 0:
        raise InputError(f"none of the {counts.frames:,} lines was a frame for this model")
    say(f"{counts.frames:,} lines read, {counts.malformed:,} malformed and skipped")
