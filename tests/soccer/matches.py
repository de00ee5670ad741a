"""Logs for tests: pieces of real ones in logs/, and the bundled matches."""

import gzip
from functools import cache
from pathlib import Path

from harray.soccer.logs.store import MatchStore
from harray.soccer.rating.models import SAMPLE_MATCHES

LOGS = Path(__file__).with_name("logs")
JSON_LOGS = LOGS.with_name("json_logs")  # as other servers and rcgverconv write them


def fixture_text(name, folder=LOGS):
    return gzip.decompress((folder / f"{name}.rcg.gz").read_bytes())


@cache
def sample_match():
    """The bundled match with the most goals."""
    store = MatchStore.open(SAMPLE_MATCHES)
    return store.load(max(store.records(), key=lambda record: len(record.goals)).file)
