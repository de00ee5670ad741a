"""The parts that commands share."""

import argparse
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from harray.errors import InputError
from harray.methods import METHODS
from harray.runtime.environment import variables

Result = Mapping[str, Any]  # see harray.results, which `--help` does not import
Commands = Any  # argparse does not publish the type of `add_subparsers`
# For a command that uses one thread. OpenBLAS starts its others as it loads, and they spin.
without_blas_threads = variables({"OPENBLAS_NUM_THREADS": "1"})


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `{self.prog} --help`")


def add_command(
    commands: Commands,
    name: str,
    summary: str,
    run: Callable[[argparse.Namespace], Result | None],
    *,
    ray: bool = False,
    seed: bool = False,
) -> argparse.ArgumentParser:
    listed = summary.replace("%", "%%")  # argparse formats the help line
    parser: argparse.ArgumentParser = commands.add_parser(name, help=listed, description=summary)
    parser.set_defaults(run=run)
    common = parser.add_argument_group("common options")
    common.add_argument("--json", action="store_true", help="print the result as JSON")
    if ray:
        common.add_argument(
            "--address", help="the Ray cluster (default: RAY_ADDRESS, else a private local Ray)"
        )
    if seed:
        common.add_argument("--seed", type=seed_number, default=0, help="random seed (default: 0)")
    return parser


def add_output(parser: argparse.ArgumentParser, metavar: str, summary: str) -> None:
    parser.add_argument("-o", "--output", required=True, metavar=metavar, help=summary)


def add_method(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--method",
        choices=METHODS,
        default=default,
        help=f"the published method, or harray's more accurate one (default: {default})",
    )


def seed_number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text) < 2**31):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to {2**31 - 1}")
    return int(text)


def list_of[Item](item: Callable[[str], Item]) -> Callable[[str], list[Item]]:
    """An argument type for values with commas between them."""

    def parse(text: str) -> list[Item]:
        try:
            return [item(word.strip()) for word in text.split(",")]
        except ValueError:
            raise argparse.ArgumentTypeError(f"cannot read {text!r} as a list like 4,8") from None

    return parse


def given(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    """The named options that the user set, so that each default stands in one place."""
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace a file that is there")


def add_open_ports(parser: argparse.ArgumentParser) -> None:
    summary = "start servers even where other machines cannot be kept from reaching them"
    parser.add_argument("--open-ports", action="store_true", help=summary)
