"""The ports that a match's server listens on."""

import contextlib
import fcntl
import os
import secrets
import socket
import tempfile

from harray.soccer.playing.failures import PORT_IN_USE, MatchFailed

HOST = "127.0.0.1"
STANDARD_PORTS = (6000, 6001, 6002)


def reserve_ports(standard: bool, reservation: contextlib.ExitStack) -> tuple[int, int, int]:
    """Three free ports on the machine's own network, which no other campaign will take."""
    if standard:  # a team with its port built in: such matches take turns
        path = os.path.join(tempfile.gettempdir(), f"harray-port-6000-{os.getuid()}.lock")
        lock = os.open(path, os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW, 0o600)
        reservation.callback(os.close, lock)
        fcntl.flock(lock, fcntl.LOCK_EX)
        return STANDARD_PORTS
    for _ in range(100):
        first = 10_000 + 4 * secrets.randbelow(5_000)  # below the range that clients are given
        with contextlib.suppress(OSError), contextlib.ExitStack() as held:
            for port in range(first, first + 3):
                with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
                    probe.bind((HOST, port))
            # The server needs the three, so the fourth stands for them until the match is over.
            held.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind((HOST, first + 3))
            reservation.push(held.pop_all())
            return first, first + 1, first + 2
    raise MatchFailed(PORT_IN_USE, "no free ports were found")
