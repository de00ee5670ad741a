"""Matches on a host that denies user namespaces, as seen from its neighbour."""

import json
import sys

import pytest

from harray.errors import InputError
from harray.soccer.playing import sandbox
from tests.cluster.lab import finish, new_lab
from tests.soccer.scripted import install_server, install_team
from tests.support import HARRAY, external, full, wait_for

NO_NAMESPACES = (
    *("unshare", "--user", "--map-root-user", "sh", "-c"),
    'echo 0 > /proc/sys/user/max_user_namespaces && exec setpriv --bounding-set=-all "$@"',
    "sh",
)
# A closed UDP port answers with an ICMP error. One that takes the datagram stays silent.
REACHED = """
import socket, sys
for port in sys.argv[2:]:
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.settimeout(1)
        probe.connect((sys.argv[1], int(port)))
        probe.send(b"coach Nobody 0")
        try:
            probe.recv(1)
        except ConnectionRefusedError:
            continue
        except TimeoutError:
            pass
        print(port)
"""
OPEN_PORT = 7777
LISTEN = f"""
import socket, time
with socket.socket(type=socket.SOCK_DGRAM) as control:
    control.bind(("", {OPEN_PORT}))
    time.sleep(900)
"""


def udp_ports(host):
    rows = host.run("cat", "/proc/net/udp").splitlines()[1:]
    return {int(row.split()[1].split(":")[1], 16) for row in rows}


@pytest.mark.parametrize("programs", ["scripted", pytest.param("real", marks=full)])
def test_no_socket_of_a_match_can_be_reached(tmp_path, programs):
    if programs == "real":
        server = external("HARRAY_RCSSSERVER", "an installed rcssserver")
        team, sockets = external("HARRAY_TEAM", "a built team's folder"), 3 + 2 * 24
        options = ("--option", "half_time=60")
    else:
        server, team = install_server(tmp_path / "server"), install_team(tmp_path / "team")
        options, sockets = ("--option", "everywhere=1", "--option", "cycle_seconds=0.3"), 2
    with new_lab(tmp_path) as lab:
        host, neighbour = lab.add_host(), lab.add_host()
        host.run("sh", "-c", "echo 0 > /proc/sys/net/ipv4/icmp_ratemask")
        host.start(sys.executable, "-c", LISTEN)
        play = ("soccer", "play", "--left", team, "--right", team, "--server", server, *options)
        job = host.start(*NO_NAMESPACES, *HARRAY, *play, "-n", "1", "-o", tmp_path / "matches")
        wait_for(lambda: list(tmp_path.glob("matches/.*+*")))  # the mark of a kick-off
        ports = udp_ports(host)
        assert len(ports) > sockets
        assert (
            neighbour.run(sys.executable, "-c", REACHED, host.address, *ports) == f"{OPEN_PORT}\n"
        )
        assert udp_ports(host) >= ports, "the match ended before it was probed"
        assert "1 matches stored" in finish(job)

        found = host.run(*NO_NAMESPACES, *HARRAY, "doctor", "--server", server, "--json")
        (check,) = [c for c in json.loads(found)["checks"] if c["check"] == "rcssserver"]
        assert "sysctl kernel.apparmor_restrict_unprivileged_userns=0" in check["detail"]


def test_a_system_that_cannot_confine_a_match_needs_the_users_word(monkeypatch):
    monkeypatch.setattr(sandbox.sys, "platform", "darwin")
    with pytest.raises(InputError, match="pass --open-ports"):
        sandbox.Sandbox()
    with sandbox.Sandbox(open_ports=True) as opened:
        assert opened.network == "open"
