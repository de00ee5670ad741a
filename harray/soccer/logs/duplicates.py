"""Finding the stored matches that are one and the same play, whatever their files or lengths."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from harray.soccer.logs.gamelog import GameLog
from harray.soccer.logs.record import MatchRecord

OPENING_CYCLES = 256


def repeats(
    records: Sequence[MatchRecord],
    openings: Callable[[Sequence[MatchRecord]], list[np.ndarray]],
    load: Callable[[str], GameLog],
) -> dict[str, MatchRecord]:
    """For each file that adds nothing, the record that holds its play, and perhaps more of it.

    `openings` gives the ball's first positions in each match.
    """
    kept: dict[str, MatchRecord] = {}
    for record in sorted(records, key=_preference):
        kept.setdefault(record.digest, record)
    suspects = _suspects(list(kept.values()))[::-1]
    # Adding zero turns -0 into 0; a converted log may hold either.
    starts = [(opening + 0).tobytes() for opening in openings(suspects)]
    # In this order, the logs that continue or equal one come right after it, the preferred last.
    ordered = sorted(zip(starts, suspects, strict=True), key=lambda pair: (pair[0], pair[1].cycles))
    for index, (start, short) in reversed(list(enumerate(ordered))):
        for later in range(index + 1, len(ordered)):
            its_start, longer = ordered[later]
            if not its_start.startswith(start):
                break
            if _continues(load(longer.file), load(short.file)):
                kept[short.digest] = kept[longer.digest]
                break
    return {r.file: kept[r.digest] for r in records if kept[r.digest].file != r.file}


def _preference(record: MatchRecord) -> tuple[bool, bool, bool, str]:
    renamed = record.file not in (record.name, record.digest)
    return not record.complete, not record.played, renamed, record.file


def _suspects(records: Sequence[MatchRecord]) -> list[MatchRecord]:
    """Those that their records alone cannot tell from all others."""
    cut = {(record.left, record.right) for record in records if not record.complete}
    outlines = [(record.left, record.right, record.cycles, record.goals) for record in records]
    uses = Counter(outlines)
    return [
        record
        for record, outline in zip(records, outlines, strict=True)
        if outline[:2] in cut or uses[outline] > 1
    ]


def _continues(longer: GameLog, short: GameLog) -> bool:
    same_play = np.array_equal(longer.positions[: len(short.cycles)], short.positions)
    return same_play and longer.teams == short.teams
