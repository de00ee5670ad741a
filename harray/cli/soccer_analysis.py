"""`harray soccer analyze`, `events` and `tracking`."""

from argparse import Namespace

from harray import soccer
from harray.cli.options import Commands, Result, add_command, add_output, add_overwrite, given
from harray.cli.soccer_models import LOG, MODEL, SOURCES


def add_commands(commands: Commands) -> None:
    summary = "say where matches were won and lost, and what each player adds"
    parser = add_command(commands, "analyze", summary, _analyze, ray=True)
    parser.add_argument("sources", nargs="+", metavar="SRC", help=SOURCES)
    add_output(parser, "DIR", "the folder for the tables and the report")
    summary = "the team that the report is about (default: the one with the most matches)"
    parser.add_argument("--team", metavar="NAME", help=summary)
    parser.add_argument("--model", help=MODEL)

    summary = "list a match's passes, shots and other events, with their values"
    parser = add_command(commands, "events", summary, _events)
    parser.add_argument("log", metavar="LOG", help=LOG)
    parser.add_argument("-o", "--output", dest="table", help="write them as .csv or .parquet")
    parser.add_argument("--model", help=MODEL)
    add_overwrite(parser)

    parser = add_command(commands, "tracking", "write a match for kloppy to load", _tracking)
    parser.add_argument("log", metavar="LOG", help=LOG)
    add_output(parser, "FILE.jsonl", "the frames; their metadata goes into FILE.meta.json")
    add_overwrite(parser)


def _analyze(arguments: Namespace) -> Result:
    options = given(arguments, "team", "model", "address")
    return soccer.analyze(arguments.sources, arguments.output, **options)


def _events(arguments: Namespace) -> Result:
    from harray.soccer.analysis.files import list_events

    return list_events(arguments.log, **given(arguments, "model", "table", "overwrite"))


def _tracking(arguments: Namespace) -> Result:
    return soccer.tracking(arguments.log, arguments.output, overwrite=arguments.overwrite)
