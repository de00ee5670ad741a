"""`sparring.py PORT NAME` fields eleven players who stand still. Some teams crash without any."""

import select
import socket
import sys

PLACES = [(-50, 0), *((x, y) for x in (-30, -20, -10) for y in (-15, 0, 15)), (-12, 7)]

unplaced: dict[socket.socket, tuple[int, int]] = {}
for place in PLACES:
    link = socket.socket(type=socket.SOCK_DGRAM)
    link.bind(("127.0.0.1", 0))
    goalie = "" if unplaced else " (goalie)"
    hello = f"(init {sys.argv[2]} (version 15){goalie})\0"
    link.sendto(hello.encode(), ("127.0.0.1", int(sys.argv[1])))
    unplaced[link] = place
links = list(unplaced)
while True:
    for link in select.select(links, [], [])[0]:
        message, channel = link.recvfrom(1 << 16)
        if link in unplaced:
            link.sendto(b"(move %d %d)\0" % unplaced.pop(link), channel)
        if message.startswith(b"(think)"):
            link.sendto(b"(done)\0", channel)
