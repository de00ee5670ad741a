import contextlib
import os
import pty
import re
import subprocess
import sys

import pytest

from harray.cli import main
from tests.soccer.matches import LOGS
from tests.support import HARRAY, STORED

HEAVY = {"ray", "torch", "sklearn", "pandas"}


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "harray", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_light_commands_import_nothing_heavy():
    assert not imported_by("--help") & {*HEAVY, "numpy"}
    assert imported_by("soccer", "rate", LOGS / "v6.rcg.gz") & {*HEAVY, "numba"} == {"numba"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("skeleton", "required"),
        ("skeleton sweep nowhere -o run", "does not exist"),
        ("skeleton sweep data -o run -k four", "list like 4,8"),
        ("skeleton synth -o clips --clips 0", "from 1 to"),
        ("skeleton predict nowhere clip", "does not exist"),
        ("soccer stats .", "not a folder of matches"),
        ("soccer rate .", "no game log is in"),
        ("soccer play --left a --right b -n 1 -o m --option port=1", "harray sets server::port"),
        ("soccer play --left a --right b -n 1 -o m --option coach=true", "no match would end"),
        ("soccer play --left a --right b -n 1 -o m --option half_time=-1", "no match would end"),
    ],
)
def test_mistakes_give_one_line_and_make_nothing(
    refused, arguments, message, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    assert message in refused(*arguments.split())
    assert not list(tmp_path.iterdir())


def test_the_demo_runs_both_pipelines(ray, tmp_path, capsys):
    assert main(["demo", "-o", str(tmp_path / "demo")]) == 0
    printed = capsys.readouterr().out
    assert all(
        word in printed for word in ("synthetic", "Table 1", "Table 2", "Table 3", "Table 5")
    )
    assert len(list(tmp_path.rglob("*.html"))) == 6
    assert all(f"A00{action}" in printed.partition("actions to find")[2] for action in "1234")
    clip = next(tmp_path.rglob("*.skeleton"))
    assert not imported_by("skeleton", "predict", tmp_path / "demo" / "actions.model", clip) & HEAVY


def test_progress_on_a_terminal_is_a_bar_and_nothing_else(tmp_path):
    sweep = (
        "skeleton",
        "sweep",
        STORED / "format1" / "clips",
        "-o",
        tmp_path,
        "--protocol",
        "xsub",
    )
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    options = {"stdout": subprocess.PIPE, "stderr": terminal, "env": environment}
    with subprocess.Popen([*HARRAY, *sweep, "-k", "2", "--levels", "2"], **options) as command:
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):  # that is how a terminal ends
            while piece := os.read(screen, 1 << 16):
                shown += piece
        assert b"Table 1" in command.stdout.read()
    os.close(screen)
    lines = re.sub(r"\x1b\[[\d;?]*[a-zA-Z]", "", shown.decode()).replace("\r", "\n").split("\n")
    assert any(re.match(r"SVM trials ━+ 1/1, took", line) for line in lines)
    assert all(re.search("━", line) for line in lines if line.strip())
