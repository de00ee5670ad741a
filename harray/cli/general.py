"""`harray demo` and `harray doctor`."""

from __future__ import annotations

from argparse import Namespace

from harray.cli.options import Commands, Result, add_command, add_open_ports, given
from harray.report import text


def add_commands(commands: Commands) -> None:
    summary = "run both pipelines small, with no download and no simulator"
    parser = add_command(commands, "demo", summary, _demo, _shown, ray=True, seed=True)
    parser.add_argument(
        "-o", "--output", default="harray-demo", metavar="DIR", help="(default: harray-demo)"
    )

    summary = "say what works and what is missing, here or on each node of a cluster"
    parser = add_command(commands, "doctor", summary, _doctor, text.checks, ray=True)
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


def _shown(result: Result) -> str:
    parts = {
        "Skeletons: the paper's method": text.skeleton_sweep(result["skeleton_sweep"]),
        "Skeletons: a trained model": text.skeleton_model(result["skeleton_model"]),
        "Soccer: the paper's method, briefly trained on a few real matches": text.soccer_run(
            result["soccer_sweep"]
        ),
        "Soccer: one of them rated by the shipped model": text.ratings(result["soccer_rating"]),
    }
    return "\n\n".join(f"== {title} ==\n\n{body}" for title, body in parts.items())


def _doctor(arguments: Namespace) -> Result:
    from harray.doctor import doctor

    return doctor(**given(arguments, "server", "teams", "storage", "open_ports", "address"))
