import json
import os
from pathlib import Path

import pytest

from harray.cli import main
from harray.runtime.cluster.session import connect

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"  # else Arrow's S3 client asks a metadata address
os.environ.pop("RAY_ADDRESS", None)
# Workers import the test modules whose functions they are sent.
os.environ["PYTHONPATH"] = str(Path(__file__).parents[1])


@pytest.fixture(scope="session")
def ray():
    """harray's own private Ray, started once."""
    with connect():
        yield


@pytest.fixture
def harray(capsys):
    """Runs a command with --json and returns its result."""

    def run(*arguments):
        capsys.readouterr()
        status = main([*map(str, arguments), "--json"])
        printed = capsys.readouterr()
        assert status == 0, printed.err
        return json.loads(printed.out)

    return run


@pytest.fixture
def refused(capsys):
    """Runs a command that must fail with one line, and returns that line."""

    def run(*arguments, status=2):
        capsys.readouterr()
        assert main(list(map(str, arguments))) == status
        printed = capsys.readouterr()
        assert not printed.out and "Traceback" not in printed.err
        (line,) = [line for line in printed.err.splitlines() if line.startswith("harray: ")]
        assert printed.err.endswith(line + "\n")
        return line

    return run


def pytest_collection_modifyitems(items):
    """The longest files go first, so that neither worker is left alone with one at the end."""
    longest = ("test_training.py", "test_manual.py", "test_commands.py", "test_play.py")
    items.sort(key=lambda item: item.path.name not in longest)
