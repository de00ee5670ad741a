"""`harray soccer ...`"""

from harray.cli import soccer_analysis, soccer_matches, soccer_models, soccer_trials
from harray.cli.options import Commands


def add_commands(commands: Commands) -> None:
    summary = "RoboCup 2D: play matches and evaluate situations"
    parser = commands.add_parser("soccer", help=summary, description=summary)
    group = parser.add_subparsers(required=True, metavar="COMMAND")
    soccer_matches.add_commands(group)
    soccer_trials.add_commands(group)
    soccer_analysis.add_commands(group)
    soccer_models.add_commands(group)
