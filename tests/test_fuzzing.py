import pytest

from tests.fuzzing import fuzz, targets


@pytest.mark.parametrize("parser", ["NTU", "game log"])
def test_mutated_files_are_read_or_refused(parser):
    accepted, _ = fuzz(*targets()[parser], count=3000)
    assert 100 < accepted < 2900
