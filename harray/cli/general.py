"""`harray demo` and `harray doctor`."""

from argparse import Namespace

from harray.cli.options import Commands, Result, add_command, add_open_ports, given


def add_commands(commands: Commands) -> None:
    summary = "run both pipelines small, with no download and no simulator"
    parser = add_command(commands, "demo", summary, _demo, ray=True, seed=True)
    parser.add_argument(
        "-o",
        "--output",
        default="harray-demo",
        metavar="DIR",
        help="the folder to work in (default: harray-demo)",
    )

    summary = "say what works and what is missing, here or on each node of a cluster"
    parser = add_command(commands, "doctor", summary, _doctor, ray=True)
    add = parser.add_argument
    add("--server", metavar="PATH", help="rcssserver (default: HARRAY_RCSSSERVER, else on PATH)")
    add("--team", "--left", "--right", dest="teams", action="append", help="a team to start")
    add(
        "--storage",
        action="append",
        metavar="PATH",
        help="a folder or URI that all nodes must share",
    )
    add_open_ports(parser)


def _demo(arguments: Namespace) -> Result:
    from harray.demo import demo

    return demo(arguments.output, **given(arguments, "seed", "address"))


def _doctor(arguments: Namespace) -> Result:
    from harray.doctor import doctor

    return doctor(**given(arguments, "server", "teams", "storage", "open_ports", "address"))
