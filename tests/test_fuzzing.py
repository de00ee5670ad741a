import pytest

from tests.fuzzing import fuzz, targets

TARGETS = targets()


@pytest.mark.parametrize("parser", TARGETS)
def test_mutated_files_are_read_or_refused(parser):
    accepted, _ = fuzz(*TARGETS[parser], count=3000)
    assert 100 < accepted < 2900
