"""Tying every socket of a match to loopback, where Linux grants no network namespace.

A seccomp filter stops each `socket` call of this thread and of its descendants. Another thread
makes the socket instead, binds it to the device `lo`, and hands it over. Such a socket receives
nothing from any other device, whatever address it listens on. It takes Linux 5.9 and no rights;
see seccomp_unotify(2).
"""

import contextlib
import ctypes
import errno
import fcntl
import os
import queue
import socket
import struct
import threading

# The architecture as seccomp names it, and the numbers of `seccomp` and `socket`.
_MACHINES = {"x86_64": (0xC000003E, 317, 41), "aarch64": (0xC00000B7, 277, 198)}
_PR_SET_NO_NEW_PRIVS, _SET_MODE_FILTER, _NEW_LISTENER = 38, 1, 8
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_CALL, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16  # offsets in `seccomp_data`
_KILL, _NOTIFY, _ALLOW = 0x80000000, 0x7FC00000, 0x7FFF0000
_RECEIVE, _SEND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_REQUEST = struct.Struct("Q24x3Q24x")  # its id, and the call's three arguments
_DEVICE = b"lo"


def confine() -> None:
    """Raises unless it works."""
    listeners: queue.Queue[int] = queue.Queue()
    # Started first, since a thread that exists already does not get the filter.
    threading.Thread(target=lambda: _serve(listeners.get()), daemon=True).start()
    listeners.put(_install_filter())
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        if probe.getsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, 16).rstrip(b"\0") != _DEVICE:
            raise OSError(errno.ENOTSUP, "sockets are not confined")


def _install_filter() -> int:
    architecture, seccomp_call, socket_call = _MACHINES[os.uname().machine]
    # A jump's two numbers say how many steps to skip if it holds, and if not.
    steps = [
        (_LOAD, 0, 0, _ARCHITECTURE),
        (_JUMP_IF_EQUAL, 1, 0, architecture),
        (_RETURN, 0, 0, _KILL),  # a 32-bit program would open its sockets unseen
        (_LOAD, 0, 0, _CALL),
        (_JUMP_IF_EQUAL, 0, 4, socket_call),
        (_LOAD, 0, 0, _FIRST_ARGUMENT),
        (_JUMP_IF_EQUAL, 1, 0, socket.AF_INET),
        (_JUMP_IF_EQUAL, 0, 1, socket.AF_INET6),
        (_RETURN, 0, 0, _NOTIFY),
        (_RETURN, 0, 0, _ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    libc = ctypes.CDLL(None, use_errno=True)
    libc.prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    listener: int = libc.syscall(seccomp_call, _SET_MODE_FILTER, _NEW_LISTENER, program)
    if listener < 0:
        raise OSError(ctypes.get_errno(), "seccomp")
    return listener


def _serve(listener: int) -> None:
    while True:
        with contextlib.suppress(OSError):  # the caller has ended meanwhile
            request = bytearray(_REQUEST.size)
            fcntl.ioctl(listener, _RECEIVE, request)
            number, *arguments = _REQUEST.unpack(request)
            try:
                descriptor, failure = _hand_over_socket(listener, number, *arguments), 0
            except OSError as error:
                descriptor, failure = 0, error.errno or errno.EACCES
            fcntl.ioctl(listener, _SEND, struct.pack("QqiI", number, descriptor, -failure, 0))


def _hand_over_socket(listener: int, request: int, family: int, kind: int, protocol: int) -> int:
    with socket.socket(*(ctypes.c_int(value).value for value in (family, kind, protocol))) as made:
        made.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, _DEVICE)
        flags = os.O_CLOEXEC if kind & socket.SOCK_CLOEXEC else 0
        order = bytearray(struct.pack("Q4I", request, 0, made.fileno(), 0, flags))
        return fcntl.ioctl(listener, _ADD_DESCRIPTOR, order)
