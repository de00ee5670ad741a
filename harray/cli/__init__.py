"""The `harray` command. It parses arguments, calls one function and prints the result."""

import argparse
import contextlib
import io
import json
import os
import sys
from collections.abc import Sequence

import harray
from harray.cli import general, skeleton, soccer
from harray.cli.options import Parser
from harray.errors import HarrayError, InputError
from harray.runtime.environment import collect_garbage_seldom

DONE, FAILED, WRONG_INPUT, INTERRUPTED = 0, 1, 2, 130
_ONLY_IN_FULL = ("ray", "torch")


def build_parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="harray",
        description="Skeleton action recognition and RoboCup 2D situation evaluation, on Ray.",
    )
    parser.add_argument("--version", action="version", version=f"harray {harray.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for group in (general, skeleton, soccer):
        group.add_commands(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    collect_garbage_seldom()
    try:
        return _run(build_parser().parse_args(argv))
    except InputError as error:
        return _report(str(error), WRONG_INPUT)
    except HarrayError as error:
        return _report(str(error), FAILED)
    except ModuleNotFoundError as error:
        if error.name not in _ONLY_IN_FULL:
            raise
        remedy = "uninstall harray-light, and install harray in full"
        return _report(f"this command needs {error.name}; {remedy}", WRONG_INPUT)
    except BrokenPipeError:  # the reader has all it wants, as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return DONE
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        return _report(f"{cause}; put that right and repeat the command", FAILED)
    except KeyboardInterrupt:
        return _report("interrupted; the same command goes on from here", INTERRUPTED)


def _run(arguments: argparse.Namespace) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # users' names may lie outside its encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments.stdout = sys.stdout
    with contextlib.redirect_stdout(sys.stderr):  # whatever libraries print stays out of the result
        result = arguments.run(arguments)
    if result is None:
        return DONE
    print(json.dumps(result, allow_nan=False) if arguments.json else harray.summary(result))
    sys.stdout.flush()
    return DONE if result.get("ok", True) else FAILED


def _report(message: str, status: int) -> int:
    print(f"harray: {' '.join(message.splitlines())}", file=sys.stderr)
    return status
