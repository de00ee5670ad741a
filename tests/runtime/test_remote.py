"""S3 and NFS, through stand-ins that behave as their documentation says."""

import contextlib
import os
import signal
import threading
import time

import pytest
from pyarrow import fs

from harray.runtime.storage import locations as storage
from harray.runtime.storage.locations import Location


class CommitsOnClose(fs.LocalFileSystem):
    """As Arrow's S3 streams do. Ctrl-C arrives just after the stream is opened."""

    @contextlib.contextmanager
    def open_output_stream(self, path, **options):
        with super().open_output_stream(path, **options) as stream:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            time.sleep(0.2)
            yield stream


def test_ctrl_c_during_an_upload_leaves_a_whole_file(tmp_path, monkeypatch):
    (file := tmp_path / "campaign.json").write_bytes(b"before")
    monkeypatch.setattr(storage, "_open_root", lambda root: (CommitsOnClose(), str(file)))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        Location.of("s3://bucket/campaign.json").write_bytes(b"after")
    signal.signal(signal.SIGINT, before)
    time.sleep(0.4)
    assert file.read_bytes() in (b"before", b"after")


def test_a_uri_may_end_in_a_slash():
    assert Location.of("s3://bucket/x//data/?region=a") == Location.of(
        "s3://bucket/x/data?region=a"
    )


class RemembersWhatWasMissing(fs.LocalFileSystem):
    """nfs(5): a name that was missing stays so until its folder's attributes are fetched again,
    which opening the folder does."""

    def __init__(self, monkeypatch):
        super().__init__()
        self.missing, self._stat, self._open = set(), os.stat, os.open
        monkeypatch.setattr(os, "stat", self.stat)
        monkeypatch.setattr(os, "open", self.open)

    def stat(self, path, **options):
        try:
            if path not in self.missing:
                return self._stat(path, **options)
        except FileNotFoundError:
            self.missing.add(path)
        raise FileNotFoundError(path)

    def open(self, path, *arguments, **options):
        self.missing = {name for name in self.missing if os.path.dirname(name) != path}
        return self._open(path, *arguments, **options)

    def get_file_info(self, path):
        with contextlib.suppress(FileNotFoundError):
            self.stat(path)
            return super().get_file_info(path)
        return fs.FileInfo(path, fs.FileType.NotFound)


def test_a_file_that_another_nfs_client_has_written_is_found(tmp_path, monkeypatch):
    client = RemembersWhatWasMissing(monkeypatch)
    monkeypatch.setattr(storage, "_open_root", lambda root: (client, root))
    file = Location.of(tmp_path) / "fitted" / "A001"
    assert not file.exists()
    os.mkdir(tmp_path / "fitted")
    (tmp_path / "fitted" / "A001").write_bytes(b"from a worker")
    assert file.exists()
