"""What each recording is: from a table, from its folders, from its pickle or from NTU's name."""

from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa

from harray.skeleton.clips.clip import Span

TRAIN, VALIDATION, TEST = "train", "val", "test"
SIDES = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "dev"), VALIDATION),
    **dict.fromkeys(("test", "testing"), TEST),
}
SPANS = pa.list_(pa.struct({"start": pa.int32(), "end": pa.int32(), "label": pa.string()}))


class Description(NamedTuple):
    label: str | None = None  # of a trimmed clip
    group: str | None = None
    split: str | None = None
    spans: tuple[Span, ...] | None = None  # of an untrimmed recording


def description_columns(descriptions: Sequence[Description]) -> dict[str, pa.Array]:
    texts = ("label", "group", "split")
    columns = {key: pa.array([getattr(d, key) for d in descriptions], pa.string()) for key in texts}
    return columns | {"spans": pa.array([each.spans for each in descriptions], SPANS)}


def descriptions_in(table: pa.Table) -> list[Description]:
    *texts, spans = (table[key].to_pylist() for key in Description._fields)
    spans = [None if own is None else tuple(Span(**span) for span in own) for own in spans]
    return [Description(*values) for values in zip(*texts, spans, strict=True)]
