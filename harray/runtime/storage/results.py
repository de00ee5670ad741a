"""A folder's results.json and report. Those of another subject are kept in `earlier/`."""

from dataclasses import replace
from typing import Any

from harray.results.base import Record
from harray.results.records import as_json
from harray.runtime.progress import say
from harray.runtime.storage.locations import Location, digest
from harray.runtime.storage.sealed import read_sealed, write_sealed

RESULTS, REPORT = "results.json", "report.html"


def keep_earlier(folder: Location, *names: str) -> None:
    files = [folder / name for name in names]
    contents = {file.name: file.read_bytes() for file in files if file.exists()}
    if contents:
        kept = folder / "earlier" / digest(next(iter(contents.values())))
        for name, content in contents.items():
            (kept / name).publish(content)
        say(f"the results that were here before are kept in {kept}")


def publish_results[Kind: Record](folder: Location, record: Kind, subject: str, page: str) -> Kind:
    """Returns the record with its report's path."""
    if (read_sealed(folder / RESULTS) or {}).get("subject") != subject:
        keep_earlier(folder, RESULTS, REPORT)
    write_sealed(folder / RESULTS, as_json(record) | {"subject": subject})
    (folder / REPORT).write_bytes(page.encode())
    written: Any = record
    return replace(written, report=str(folder / REPORT))
