"""`harray soccer play`, `ingest` and `stats`."""

from argparse import ArgumentParser, Namespace
from typing import Any

from harray import soccer
from harray.cli.options import (
    Commands,
    Result,
    add_command,
    add_open_ports,
    add_output,
    given,
    seed_number,
)
from harray.errors import InputError


def add_commands(commands: Commands) -> None:
    _add_play(commands)
    parser = add_command(
        commands, "ingest", "read game logs into a folder of matches", _ingest, ray=True
    )
    parser.add_argument(
        "logs", nargs="+", metavar="LOG", help="a game log, a folder of them, or an archive"
    )
    add_output(parser, "MATCHES", "the folder of matches to make or add to")

    parser = add_command(commands, "stats", "each pairing's results, with 95% intervals", _stats)
    parser.add_argument("matches", metavar="MATCHES", help="a folder of matches")


def _add_play(commands: Commands) -> None:
    parser = add_command(
        commands, "play", "play a campaign of matches, or resume one", _play, ray=True
    )
    add = parser.add_argument
    add("--left", required=True, metavar="TEAM", help="a team's FOLDER, or NAME=FOLDER")
    add("--right", required=True, nargs="+", action="extend", metavar="TEAM", help="its opponents")
    add(
        "-n",
        "--matches",
        required=True,
        type=int,
        metavar="N",
        help="matches against each opponent",
    )
    add_output(parser, "MATCHES", "the campaign's folder")
    add("--swap-sides", action="store_true", help="change sides in every second match")
    add("--left-start", metavar="TEMPLATE", help="start command, like './go {host} {port} {name}'")
    add(
        "--right-start",
        action="append",
        metavar="TEMPLATE",
        help="the same for the opponents: give it once, or once for each",
    )
    add_play_options(parser)


def add_play_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("how matches are played").add_argument
    add("--server", metavar="PATH", help="rcssserver (default: HARRAY_RCSSSERVER, else on PATH)")
    add("--option", action="append", default=[], metavar="NAME=VALUE", help="a server option")
    add("--add", action="store_true", help="add these teams to a campaign that holds others")
    add("--attempts", type=int, metavar="N", help="tries for each match (default: 4)")
    add("--parallel", type=int, metavar="N", help="matches at a time (default: one a core)")
    add(
        "--start-timeout",
        type=float,
        metavar="S",
        help="seconds to wait for the next player to connect (default: 20)",
    )
    add(
        "--stall-timeout",
        type=float,
        metavar="S",
        help="seconds to wait for the next cycle (default: 60)",
    )
    add("--seed", type=seed_number, help="seed of the player types (default: random)")
    add(
        "--frozen", action="store_true", help="resume with the teams as they began, if edited since"
    )
    add("--allow-no-coach", action="store_true", help="count matches that a team's coach misses")
    add_open_ports(parser)


def play_options(arguments: Namespace) -> dict[str, Any]:
    return {
        "options": dict(option.partition("=")[::2] for option in arguments.option),
        **given(arguments, "server", "add", "attempts", "parallel", "seed", "address"),
        **given(arguments, "start_timeout", "stall_timeout"),
        **given(arguments, "frozen", "allow_no_coach", "open_ports"),
    }


def with_starts(teams: list[str], starts: list[str] | None, flag: str) -> list[Any]:
    templates: list[str | None] = [*starts] if starts else [None]
    if len(templates) not in (1, len(teams)):
        raise InputError(f"give {flag} once for all of its teams, or once for each")
    pairs = zip(teams, templates * (len(teams) // len(templates)), strict=True)
    return [soccer.Team.of(*pair) for pair in pairs]


def _play(arguments: Namespace) -> Result:
    return soccer.play(
        soccer.Team.of(arguments.left, arguments.left_start),
        with_starts(arguments.right, arguments.right_start, "--right-start"),
        arguments.matches,
        arguments.output,
        swap_sides=arguments.swap_sides,
        **play_options(arguments),
    )


def _ingest(arguments: Namespace) -> Result:
    return soccer.ingest(arguments.logs, arguments.output, address=arguments.address)


def _stats(arguments: Namespace) -> Result:
    return soccer.stats(arguments.matches)
