"""A network, a process tree and a view of the files that belong to one match, on Linux."""

import contextlib
import ctypes
import fcntl
import os
import socket
import struct
import tempfile
from collections.abc import Sequence

_CLONE_NEWNS, _CLONE_NEWUSER = 0x20000, 0x10000000
_CLONE_NEWPID, _CLONE_NEWNET = 0x20000000, 0x40000000
_MS_BIND, _MS_REC, _MS_SLAVE = 0x1000, 0x4000, 0x80000
_SIOCSIFFLAGS, _IFF_UP_LOOPBACK_RUNNING = 0x8914, 0x49

_libc = ctypes.CDLL(None, use_errno=True)


def isolate() -> None:
    """Enter a network of our own, with loopback only; our next child begins a new process tree."""
    flags, user, group = _CLONE_NEWNET | _CLONE_NEWPID, os.geteuid(), os.getegid()
    if _libc.unshare(flags):
        if _libc.unshare(flags | _CLONE_NEWUSER):
            raise OSError(ctypes.get_errno(), "unshare")
        maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
        for name, content in maps.items():
            with open(f"/proc/self/{name}", "w") as file:
                file.write(content)
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
        fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP_LOOPBACK_RUNNING))


def show_instead(stand_ins: Sequence[tuple[str, str, bool]], scratch: str) -> None:
    """For this process and its children, put each copy at its original's path.

    A path that this machine lacks is made only if its flag is set. Where the system allows no
    mounts, nothing changes.
    """
    here = os.getcwd()
    with contextlib.suppress(OSError):
        if _libc.unshare(_CLONE_NEWNS):
            return
        _mount("none", "/", _MS_REC | _MS_SLAVE)  # nothing mounted here reaches the machine
        for copy, original, needed in stand_ins:
            if needed and not os.path.exists(original):
                _make_mount_point(original, scratch)
            if os.path.exists(original):
                _mount(copy, original, _MS_BIND)
    os.chdir(here)


def _mount(source: str, target: str, flags: int, kind: bytes | None = None) -> None:
    if _libc.mount(os.fsencode(source), os.fsencode(target), kind, ctypes.c_ulong(flags), None):
        raise OSError(ctypes.get_errno(), "mount")


def _make_mount_point(path: str, scratch: str) -> None:
    """Without writing to the machine: its nearest folder is replaced by a likeness in memory."""
    nearest = path
    while not os.path.isdir(nearest):
        nearest = os.path.dirname(nearest)
    likeness = tempfile.mkdtemp(dir=scratch)
    _mount("none", likeness, 0, b"tmpfs")
    for entry in os.scandir(nearest):
        twin = os.path.join(likeness, entry.name)
        with contextlib.suppress(OSError):
            if entry.is_symlink():
                os.symlink(os.readlink(entry.path), twin)
                continue
            if entry.is_dir():
                os.mkdir(twin)
            else:
                open(twin, "x").close()
            _mount(entry.path, twin, _MS_BIND | _MS_REC)
    os.makedirs(os.path.join(likeness, os.path.relpath(path, nearest)))
    if nearest == "/":  # a mount on the root is not seen by those who are in it
        os.chroot(likeness)
    else:
        _mount(likeness, nearest, _MS_BIND | _MS_REC)
