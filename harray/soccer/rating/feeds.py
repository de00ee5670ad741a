"""Where a running match's frames come from: its server, or the log that a campaign is writing.

Both give packets as the server sends them to a monitor.
"""

import contextlib
import re
import socket
import time
from collections.abc import Generator
from pathlib import Path

from harray.errors import HarrayError, InputError
from harray.report.table import printable
from harray.runtime.progress import say
from harray.runtime.storage.locations import Location
from harray.soccer.logs.growing import growing_logs

# Version 4 is text on every server. Servers 15 and 16 refuse 5, and 17 answers it in JSON.
_HELLO, _GOODBYE = b"(dispinit version 4)\0", b"(dispbye)\0"
_RETRY_SECONDS, _POLL_SECONDS = 0.5, 0.02
_BUFFER_BYTES = 4 << 20  # a server in synchronous mode runs far ahead of real time
BEFORE_KICK_OFF, TIME_OVER, _PLAY_ON = 1, 2, 3  # the play modes' numbers in rcssserver's types.h
SHOOT_OUT = range(40, 50)
_MODE_NUMBERS = {b"time_over": TIME_OVER, b"penalty_setup_l": 40, b"penalty_setup_r": 41}
_SHOW = re.compile(rb"\(show \d+")


def monitor_packets(host: str, port: int, timeout: float) -> Generator[bytes]:
    try:
        server = socket.getaddrinfo(host, port, socket.AF_INET, socket.SOCK_DGRAM)[0][4]
    except (socket.gaierror, UnicodeError) as error:
        raise InputError(f"there is no host {host!r}; check --host") from error
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as link:
        link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
        link.settimeout(min(_RETRY_SECONDS, timeout))
        if str(server[0]).startswith("127."):
            link.bind((server[0], 0))
        channel, heard = None, time.monotonic()  # the server answers from a port of our own
        try:
            while time.monotonic() - heard < timeout:
                if channel is None:
                    link.sendto(_HELLO, server)
                try:
                    packet, sender = link.recvfrom(1 << 16)
                except TimeoutError:
                    continue
                if channel is None:
                    if packet.startswith(b"(error"):
                        reply = printable(packet[:200].rstrip(b"\0\n").decode(errors="replace"))
                        raise HarrayError(f"the server at {host}:{port} answers {reply}")
                    channel = sender
                    link.connect(channel)  # nobody else is heard from now on
                yield packet
                heard = time.monotonic()
        finally:
            if channel is not None:
                with contextlib.suppress(OSError):
                    link.send(_GOODBYE)
    if channel is None:
        raise InputError(
            f"no rcssserver answers at {host}:{port}; start one, or check --host and --port"
        )
    raise HarrayError(f"the server fell silent for {timeout:g} s before full time")


def campaign_packets(campaign: Location, match: str | None, timeout: float) -> Generator[bytes]:
    """From the present cycle on. A campaign's server is on a private network, and a monitor would
    slow it down."""
    name, log = _joined(campaign, match, timeout)
    say(printable(f"joining {name}"))
    mode, teams, line = _PLAY_ON, b"", b""
    with log.open("rb") as file:
        joined_at = file.seek(0, 2)
        file.seek(0)
        while True:
            is_over = not log.exists()  # asked first, so that its last lines are still read
            line += file.readline()
            if not line.endswith(b"\n"):
                if is_over:
                    raise HarrayError(f"{name} was stopped before full time")
                time.sleep(_POLL_SECONDS)
                continue
            words = line.strip(b"()\r\n").split(maxsplit=6) or [b""]
            if words[0] == b"playmode":
                mode = _MODE_NUMBERS.get(words[2], _PLAY_ON)
            elif words[0] == b"team":
                teams = b" ".join(words[2:6])
            elif line.startswith(b"["):
                raise InputError(f"{name} is logged as JSON; leave game_log_version out to watch")
            elif (show := _SHOW.match(line)) and (file.tell() >= joined_at or mode == TIME_OVER):
                yield b"%s (pm %d) (tm %s)%s" % (show[0], mode, teams, line[show.end() :])
            line = b""


def _joined(campaign: Location, match: str | None, timeout: float) -> tuple[str, Path]:
    """The match of that name, or else the one with the most still to play."""
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline:
        logs = growing_logs(str(campaign.resolved()))
        with contextlib.suppress(FileNotFoundError):  # one has just ended
            sizes = {
                name: log.stat().st_size for name, log in logs.items() if match in (None, name)
            }
            if sizes:
                name = min(sizes, key=sizes.__getitem__)
                return name, logs[name]
        time.sleep(_POLL_SECONDS * 10)
    playing = f"only {', '.join(sorted(logs))}" if logs else "no match"
    raise InputError(
        f"{campaign} is playing {playing} on this machine; run this where the matches are played"
    )
