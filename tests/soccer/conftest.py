from types import SimpleNamespace

import pytest

from tests.soccer.scripted import install_server, install_team
from tests.support import processes_from, wait_for


@pytest.fixture
def club(tmp_path):
    """A scripted server and two teams. Afterwards, none of their processes may be left."""
    programs, faults = tmp_path / "programs", tmp_path / "faults"
    faults.mkdir()
    found = SimpleNamespace(
        programs=programs,
        faults=faults,
        server=install_server(programs / "server"),
        left=install_team(programs / "Reds"),
        right=install_team(programs / "Blues"),
        matches=tmp_path / "matches",
    )
    found.play = (
        *("soccer", "play", "--left", found.left, "--right", found.right, "-o", found.matches),
        *("--server", found.server, "--option", f"faults={faults}"),
    )
    yield found
    wait_for(lambda: not processes_from(programs), 20)
