"""A tuned team as a folder that is ready to play."""

import io
import os
import secrets
import shutil
import tarfile
import tempfile
from pathlib import Path

from harray.runtime.progress import say
from harray.runtime.storage.locations import Location
from harray.soccer.playing.snapshot import Snapshot


def publish_team(snapshot: Snapshot, run: Location) -> str:
    """Returns its folder; or its archive, where files cannot be programs, as on S3."""
    if not run.is_local:
        with tempfile.TemporaryDirectory() as scratch:
            _write(snapshot, Path(scratch), Path("/", "tuned"))
            with tarfile.open(fileobj=(sink := io.BytesIO()), mode="w:gz") as archive:
                archive.add(scratch, "team")
        (run / "team.tar.gz").write_bytes(sink.getvalue())
        return str(run / "team.tar.gz")
    root, draft = Path(run.path, "team"), Path(run.path, "_work")
    shutil.rmtree(draft, ignore_errors=True)
    folder = _write(snapshot, draft, root)
    if root.exists() and _files(root) != _files(draft):  # another winner's, or the user's edits
        kept = Path(run.path, "earlier", f"team-{secrets.token_hex(4)}")
        kept.parent.mkdir(exist_ok=True)
        root.rename(kept)
        say(f"the team that was here before is kept in {kept}")
    if root.exists():
        shutil.rmtree(draft)
    else:
        draft.rename(root)
    return str(folder)


def _write(snapshot: Snapshot, draft: Path, root: Path) -> Path:
    """The team's folder and what it reaches by ../, for use below `root`. Libraries from
    elsewhere go into its own `lib`."""
    about = snapshot.about
    beside = [path for path in about.originals if path not in about.libraries]
    top = os.path.commonpath([os.path.dirname(path) for path in beside])
    folder = root / os.path.relpath(about.folder, top)

    def place(path: str) -> Path | None:
        if path in about.libraries or path in {*map(os.path.dirname, about.libraries)} - {*beside}:
            name = os.path.basename(path) if path in about.libraries else ""
            is_own = name and snapshot.read(f"lib/{name}") is not None
            return None if is_own else folder / "lib" / name
        return root / os.path.relpath(path, top) if Path(path).is_relative_to(top) else None

    snapshot.write(place, lambda path: draft / path.relative_to(root))
    return folder


def _files(root: Path) -> dict[Path, bytes]:
    return {path.relative_to(root): path.read_bytes() for path in root.rglob("*") if path.is_file()}
