"""Reading many .skeleton files, in bounded memory."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from harray.errors import InputError
from harray.runtime.inputs.compression import decompress
from harray.runtime.inputs.sources import Source, reason_for
from harray.skeleton.clip import Clip, usable
from harray.skeleton.datasets.synthetic import is_synthetic
from harray.skeleton.formats.ntu import MAX_FILE_BYTES, parse_ntu

# Its usable rows or why it has none, and whether it is synthetic.
ReadClip = tuple[Source, Clip | str, bool]

_THREADS, _FILES_AHEAD, _BYTES_AHEAD = 6, 12, 32 << 20


def read_clips(sources: Iterable[Source]) -> Iterator[ReadClip]:
    """In order. A few files are fetched ahead, so that the parser never waits for them."""
    with ThreadPoolExecutor(_THREADS) as pool:
        ahead: deque[tuple[Source, Future[bytes]]] = deque()
        for source in sources:
            ahead.append((source, pool.submit(source.stored_bytes, MAX_FILE_BYTES)))
            while len(ahead) > _FILES_AHEAD or sum(s.size for s, _ in ahead) > _BYTES_AHEAD:
                yield _parsed(*ahead.popleft())
        while ahead:
            yield _parsed(*ahead.popleft())


def _parsed(source: Source, fetch: Future[bytes]) -> ReadClip:
    try:
        parsed = parse_ntu(decompress(fetch.result(), MAX_FILE_BYTES))
        return source, usable(parsed.rows), is_synthetic(parsed.body_ids)
    except (InputError, PermissionError) as error:
        return source, reason_for(error), False
