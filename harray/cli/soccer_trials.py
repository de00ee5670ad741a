"""`harray soccer league`, `compare` and `tune`."""

from argparse import SUPPRESS, ArgumentParser, Namespace

from harray import soccer
from harray.cli.options import Commands, Result, add_command, add_output, given
from harray.cli.soccer_matches import add_play_options, play_options, with_starts

_TEAM = "a team's FOLDER, or NAME=FOLDER"
_START = "start command, like './go {host} {port} {name}': give it once, or once for each"


def add_commands(commands: Commands) -> None:
    parser = add_command(
        commands, "league", "play a round robin and rank its teams", _league, ray=True
    )
    parser.add_argument("teams", nargs="+", metavar="TEAM", help=_TEAM)
    _add_count(parser, "matches of each pairing")
    add_output(parser, "MATCHES", "the folder for the matches and the report")
    _add_shared(parser)

    summary = "say whether a new version of a team is better than the old"
    parser = add_command(commands, "compare", summary, _compare, ray=True)
    parser.add_argument("new", metavar="NEW", help="the new version's folder")
    parser.add_argument("old", metavar="OLD", help=f"{_TEAM}; both play under its name")
    _add_opponents(parser)
    add_output(parser, "MATCHES", "the folder for the matches and the report")
    summary = "the most matches of both versions together (default: 2000)"
    parser.add_argument("--max-matches", type=int, metavar="N", help=summary)
    _add_shared(parser)

    summary = "search a team's settings through Ray Tune, and confirm the winner"
    parser = add_command(commands, "tune", summary, _tune, ray=True)
    parser.add_argument("team", metavar="TEAM", help=_TEAM)
    parser.add_argument("--space", required=True, metavar="FILE", help="the settings, in TOML")
    _add_opponents(parser)
    _add_count(parser, "the most matches in all; a third confirm the winner")
    add_output(parser, "RUN", "the folder for the tuned team, the matches and the report")
    _add_shared(parser)


def _add_count(parser: ArgumentParser, summary: str) -> None:
    parser.add_argument("-n", "--matches", required=True, type=int, metavar="N", help=summary)


def _add_opponents(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--against", required=True, nargs="+", action="extend", metavar="TEAM", help="opponents")
    add("--against-start", action="append", metavar="TEMPLATE", help=f"the opponents' {_START}")
    summary = "a smaller difference counts as the same (default: 0.5 goals a match)"
    add("--margin", type=float, metavar="GOALS", help=summary)


def _add_shared(parser: ArgumentParser) -> None:
    parser.add_argument("--start", action="append", metavar="TEMPLATE", help=f"a {_START}")
    parser.add_argument("--swap-sides", action="store_true", help=SUPPRESS)  # these always do
    add_play_options(parser)


def _league(arguments: Namespace) -> Result:
    teams = with_starts(arguments.teams, arguments.start, "--start")
    return soccer.league(teams, arguments.matches, arguments.output, **play_options(arguments))


def _compare(arguments: Namespace) -> Result:
    new, old = with_starts([arguments.new, arguments.old], arguments.start, "--start")
    opponents = with_starts(arguments.against, arguments.against_start, "--against-start")
    options = given(arguments, "margin", "max_matches") | play_options(arguments)
    return soccer.compare(new, old, opponents, arguments.output, **options)


def _tune(arguments: Namespace) -> Result:
    (team,) = with_starts([arguments.team], arguments.start, "--start")
    opponents = with_starts(arguments.against, arguments.against_start, "--against-start")
    options = given(arguments, "margin") | play_options(arguments)
    return soccer.tune(
        team, arguments.space, opponents, arguments.matches, arguments.output, **options
    )
