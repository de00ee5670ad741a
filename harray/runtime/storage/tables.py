"""Parquet files, and NumPy arrays as their columns."""

import contextlib
import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from harray.errors import Damaged
from harray.runtime.storage.locations import Location, digest

_RECORD_KEY, _CHECKSUM_KEY = b"harray", b"harray_checksum"
_REMEDY = "repeat the command that made it, or delete it to go without"


def table_bytes(table: pa.Table, record: Any = None, **options: Any) -> pa.Buffer:
    """A Parquet file of `table`, with a JSON `record` in its footer."""
    sink = pa.BufferOutputStream()
    options = {"use_dictionary": False, "write_statistics": False, **options}
    with pq.ParquetWriter(
        sink, table.schema, store_schema=False, write_page_checksum=True, **options
    ) as writer:
        writer.write_table(table)
        text = json.dumps(record).encode()
        writer.add_key_value_metadata(
            {_RECORD_KEY: text, _CHECKSUM_KEY: _checksum(text, table.schema)}
        )
    return sink.getvalue()


def is_csv(file: Location) -> bool:
    return file.name.lower().endswith(".csv")


def file_bytes(table: pa.Table, file: Location) -> bytes:
    """CSV or Parquet, by the file's name. For CSV, users' text must be made `inert` first."""
    if not is_csv(file):
        repeating = [field.name for field in table.schema if pa.types.is_dictionary(field.type)]
        return table_bytes(table, use_dictionary=repeating or False).to_pybytes()
    sink = pa.BufferOutputStream()
    pyarrow.csv.write_csv(table, sink)
    return sink.getvalue().to_pybytes()


def _checksum(record: bytes, schema: pa.Schema) -> bytes:
    """Of what the footer holds. Parquet's own checksums cover only the pages."""
    return digest(record + " ".join(schema.names).encode()).encode()


@contextlib.contextmanager
def _parquet(location: Location) -> Iterator[pq.ParquetFile]:
    with location.open() as file:
        try:
            parquet = pq.ParquetFile(file, page_checksum_verification=True)
            footer = parquet.metadata.metadata
            expected = _checksum(footer[_RECORD_KEY], parquet.schema_arrow)
            if footer.get(_CHECKSUM_KEY, expected) != expected:  # files from 0.2.0 have none
                raise ValueError("its footer fails its checksum")
            yield parquet
        except (pa.ArrowException, OSError, KeyError, TypeError, ValueError) as error:
            if isinstance(error, OSError) and (error.errno or "AWS Error" in str(error)):
                raise  # the disk or the network failed, and the file may well be whole
            cause = str(error).strip().partition("\n")[0]
            raise Damaged(location, cause, _REMEDY) from error


def read_table(location: Location, columns: Sequence[str] | None = None) -> pa.Table:
    with _parquet(location) as parquet:
        return parquet.read(columns, use_threads=False)  # it passes over columns that are absent


def read_record(location: Location) -> Any:
    with _parquet(location) as parquet:
        return json.loads(parquet.metadata.metadata[_RECORD_KEY])


def list_column(arrays: Sequence[np.ndarray]) -> pa.Array:
    """One row for each array, flattened."""
    offsets = np.cumsum([0, *(array.size for array in arrays)], dtype=np.int64)
    values = np.concatenate([array.ravel() for array in arrays])
    return pa.LargeListArray.from_arrays(offsets, values)


def column_arrays(column: pa.ChunkedArray) -> list[np.ndarray]:
    """The flat arrays of a `list_column`, without copies."""
    arrays = []
    for chunk in column.chunks:
        values, offsets = chunk.values.to_numpy(), chunk.offsets.to_numpy()
        arrays += [values[offsets[row] : offsets[row + 1]] for row in range(len(chunk))]
    return arrays
