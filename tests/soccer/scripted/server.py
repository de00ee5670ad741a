"""A stand-in for rcssserver: its command line, start-up, messages and log, with random play.

`server::faults=FOLDER` makes each match take one file from FOLDER and suffer the fault that the
file's name begins with. `server::cycle_seconds` slows the play, and with
`server::everywhere=1` it listens on every interface, as rcssserver does. A rehearsal has no
faults. A team with a skill scores that many goals more, and one with skill "silent" or "still"
does not answer in synchronous mode, or does not move.
"""

import contextlib
import os
import random
import signal
import socket
import sys
import time

OPTIONS = dict(word.split("::")[1].split("=", 1) for word in sys.argv[1:])
REHEARSAL = OPTIONS.get("nr_normal_halfs") == "1"
SKILLS = {}


def take_fault():
    folder = None if REHEARSAL else OPTIONS.get("faults")
    for name in sorted(os.listdir(folder)) if folder else []:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(os.path.join(folder, name))
            return name.partition(".")[0]
    return None


def listen():
    handle = socket.socket(type=socket.SOCK_DGRAM)
    handle.bind(("" if "everywhere" in OPTIONS else "127.0.0.1", int(OPTIONS["port"])))
    return handle


def await_players(handle):
    teams = {}
    while sum(map(len, teams.values())) < 22:
        kind, name, process, skill = [*handle.recv(200).decode().split(), "0"][:4]
        if kind == "(init":  # a real client
            process, skill = os.getpid(), "0"
        SKILLS[name] = skill
        if kind == "coach":
            print(f"A new (v18) online coach ({name}) connected.", flush=True)
            continue
        players = teams.setdefault(name, [])
        players.append(int(process))
        print(f"A new (v18) player ({name} {len(players)}) connected.", flush=True)
    return teams


def alive(process):
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return False
    return True


def frame(cycle, teams, fault):
    objects = [f"((b) {random.uniform(-50, 50):.4f} {random.uniform(-30, 30):.4f} 0 0)"]
    for side, (name, players) in zip("lr", teams.items(), strict=True):
        speed = 0 if SKILLS[name] == "still" else 0.3
        for number, process in enumerate(players, start=1):
            state = "0x1" if alive(process) else "0"
            if fault == "red-card" and (side, number) == ("l", 5) and cycle > 3:
                state = "0x80000"
            objects.append(
                f"(({side} {number}) 0 {state} {number} 1 {speed} 0 0 0 (v h 60) (c 0 0))"
            )
    return f"(show {cycle} {' '.join(objects)})\n"


def suffer(fault, teams):
    if fault == "killed-player":
        os.kill(list(teams.values())[1][3], signal.SIGKILL)
        time.sleep(0.2)
    elif fault == "killed-server":
        os.kill(os.getpid(), signal.SIGKILL)
    elif fault == "hung-server":
        os.kill(os.getpid(), signal.SIGSTOP)
    elif fault == "lost-coach":
        print(f"An online coach disconnected : ({list(teams)[1]})", flush=True)
    elif fault == "early-exit":
        sys.exit(0)


def play(log, teams, fault):
    names = " ".join(reversed(teams) if fault == "wrong-sides" else teams)
    cycles, score = 20 * int(OPTIONS.get("half_time", 1)), [0, 0]
    print("Kick_off_left", flush=True)
    if OPTIONS["text_logging"] == "true":
        with open("A_0-vs-B_0.rcl", "w") as commands:
            commands.write("1,0\t(referee kick_off_l)\n")
    log.write(f"(playmode 1 play_on)\n(team 1 {names} 0 0)\n")
    skills = [round(float(SKILLS[name])) if SKILLS[name][-1].isdigit() else 0 for name in teams]
    for cycle in range(1, cycles + 1):
        if "silent" in SKILLS.values() and OPTIONS["synch_mode"] == "true":
            print(f"Someone missed a cycle at {cycle}", flush=True)
            time.sleep(0.2)
        for side in (side for side in (0, 1) if cycle <= skills[side]):
            score[side] += 1
            log.write(f"(team {cycle} {names} {score[0]} {score[1]})\n")
        if cycle == cycles // 2:
            suffer(fault, teams)
        if random.random() < 3 / cycles:
            score[random.random() < 0.3] += 1
            log.write(f"(team {cycle} {names} {score[0]} {score[1]})\n")
        if cycle == cycles:
            log.write(f"(playmode {cycle} time_over)\n")
        log.write(frame(cycle, teams, fault))
        time.sleep(0 if REHEARSAL else float(OPTIONS.get("cycle_seconds", 0)))
    print("Waiting after end of match", flush=True)


def main():
    print("rcssserver-scripted", flush=True)
    fault = take_fault()
    with contextlib.ExitStack() as stack:
        if fault == "port-in-use":
            stack.enter_context(listen())
        try:
            handle = stack.enter_context(listen())
        except OSError as error:
            sys.exit(f"Error initializing sockets: port={OPTIONS['port']}. {error.strerror}")
        log = stack.enter_context(open(f"{OPTIONS['game_log_fixed_name']}.rcg", "w", buffering=1))
        log.write(f"ULG6\n(player_param (random_seed {OPTIONS['random_seed']}))\n")
        play(log, await_players(handle), fault)


main()
