"""A stand-in for a team: `team.py PORT NAME [COUNT]` connects players and leaves them running.

With COACH set, a coach connects first. SKILL is passed on to the server.
"""

import os
import signal
import socket
import sys

port, name, count = int(sys.argv[1]), sys.argv[2], int([*sys.argv, 11][3])


def background_player():
    if process := os.fork():
        return process
    if sys.platform == "linux":
        os.setsid()  # as some teams do, which escapes a kill of the process group
    while True:
        signal.pause()


most, fourth = background_player(), background_player()
with socket.socket(type=socket.SOCK_DGRAM) as handle:
    if "COACH" in os.environ:
        handle.sendto(f"coach {name} 0".encode(), ("127.0.0.1", port))
    for number in range(1, count + 1):
        message = f"init {name} {fourth if number == 4 else most} {os.environ.get('SKILL', 0)}"
        handle.sendto(message.encode(), ("127.0.0.1", port))
