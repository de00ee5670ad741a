import dataclasses
import json
import socket
import threading

import numpy as np
import pyarrow.csv
import pytest

from harray.cli import main
from harray.errors import HarrayError, InputError
from harray.soccer import Rater, live, rate
from harray.soccer.learning.situations import as_left, cycles_to_goal
from harray.soccer.pitch import SIDES
from harray.soccer.rating.models import Model
from harray.soccer.rating.rater import rate_log
from tests.soccer.matches import LOGS, fixture_text, sample_match

FRAMES = ("cycles", "positions", "velocities", "states", "play_modes")


def piece(rows, change=lambda objects: objects):
    log = sample_match()
    fields = {name: getattr(log, name)[rows] for name in FRAMES}
    fields |= {name: np.ascontiguousarray(change(fields[name])) for name in FRAMES[1:3]}
    return dataclasses.replace(log, **fields)


def attack():
    goal = np.searchsorted(sample_match().cycles, sample_match().goals[1].cycle)
    return np.arange(goal - 60, goal + 5)


def rated(log):
    return np.stack(rate_log(Model.load(), log)[:2])


def test_the_shipped_model_knows_a_match_that_it_never_saw():
    log = sample_match()
    (scores, chances), waits = rated(log)[..., 0], cycles_to_goal(log, "left")
    assert np.abs(scores - (50 - waits))[waits > 0].mean() < 7.5
    assert chances[waits > 0].mean() > 8 * chances[waits == 0].mean()
    assert scores.min() >= 0 and scores.max() <= 50


def test_later_frames_change_no_earlier_rating():
    rows = np.delete(attack(), [20, 28, 29])
    log, changed = piece(rows), piece(rows)
    changed.positions[28:] *= -1
    changed.velocities[28:] += 1
    np.testing.assert_array_equal(rated(changed)[:, :28], rated(log)[:, :28])
    assert not np.allclose(rated(changed)[:, 28], rated(log)[:, 28])


@pytest.mark.parametrize("change", ["sides", "mirror", "shirts"])
def test_the_pitchs_symmetries_and_shirt_numbers(change):
    shuffled = np.r_[0, np.roll(np.arange(1, 12), 4), np.arange(12, 23)[::-1]]
    changes = {
        "sides": lambda objects: as_left(objects, "right"),
        "mirror": lambda objects: objects * np.float32([1, -1]),
        "shirts": lambda objects: objects[:, shuffled],
    }
    # A little noise breaks the ties that rounded positions have.
    noise = np.random.default_rng(0).normal(0, 1e-3, (60, 23, 2)).astype(np.float32)
    found = rated(piece(attack()[:60], lambda objects: changes[change](objects + noise)))
    expected = rated(piece(attack()[:60], lambda objects: objects + noise))
    np.testing.assert_allclose(
        found[..., ::-1] if change == "sides" else found, expected, atol=2e-3
    )


def test_a_rater_agrees_with_rate_through_gaps_and_stoppages():
    log, rater, found = piece(np.delete(attack(), [5, *range(20, 45)])), Rater(), []
    rater.update(9999, log.positions[9], log.velocities[9])  # an earlier match
    for frame in zip(log.cycles, log.positions, log.velocities, strict=True):
        rating = rater.update(*frame)
        assert rater.update(*frame) is rating
        rater.update(frame[0], frame[1] + 1, frame[2])
        found.append(
            [list(rating.situation_score.values()), list(rating.goal_probability.values())]
        )
    np.testing.assert_allclose(np.transpose(found, (1, 0, 2)), rated(log), atol=1e-3)
    with pytest.raises(InputError, match="finite"):
        rater.update(1, np.full((23, 2), np.nan), log.velocities[0])


def test_a_goal_raises_only_its_own_teams_later_probabilities():
    log, model = piece(attack()), Model.load()
    scorer = SIDES.index(sample_match().goals[1].side)
    ratios = rate_log(model, log).probabilities / (
        rate_log(model, log, by_form=False).probabilities + 1e-12
    )
    assert ratios[-1, scorer] > 1.3 and 0.95 < ratios[-1, 1 - scorer] < 1
    assert ratios[:60].max() <= 1


def test_rate_writes_a_table_and_spares_other_files(harray, refused, tmp_path):
    command = ("soccer", "rate", LOGS / "v6.rcg.gz", "-o", tmp_path / "ratings.csv")
    result = harray(*command, "--html", tmp_path / "replay.html")
    table = pyarrow.csv.read_csv(tmp_path / "ratings.csv").to_pydict()
    assert table["cycle"] == result["cycles"] == list(range(128, 137))
    assert table["left_goal_probability"] == pytest.approx(result["goal_probability"]["left"])
    assert "--overwrite" in refused(*command)
    harray(*command[:3], "--html", tmp_path / "replay.html")
    assert "--overwrite" in refused(*command[:3], "--html", tmp_path / "ratings.csv")
    assert "damaged" in refused(*command[:3], "--model", tmp_path / "ratings.csv")


def packet(log, row, mode=3):
    """A frame as rcssserver sends it to a monitor."""
    motion = [
        " ".join(map(repr, r))
        for r in np.hstack([log.positions[row], log.velocities[row]]).tolist()
    ]
    players = (
        f"(({'lr'[n // 11]} {n % 11 + 1}) 0 0x1 {motion[n + 1]} 0 0 (v h 60))" for n in range(22)
    )
    head = f"(show {log.cycles[row]} (pm {mode}) (tm A B 1 0) ((b) {motion[0]})"
    return f"{head} {' '.join(players)})\0".encode()


@pytest.fixture
def broadcast():
    """Starts a server on loopback that loses the first hello, then sends the given packets."""
    heard = []
    with (
        socket.socket(type=socket.SOCK_DGRAM) as door,
        socket.socket(type=socket.SOCK_DGRAM) as own,
    ):
        for handle in (door, own):
            handle.bind(("127.0.0.1", 0))
            handle.settimeout(60)

        def serve(packets):
            door.recv(100)
            hello, monitor = door.recvfrom(100)
            for each in packets:
                own.sendto(each, monitor)
            heard.extend([hello, own.recv(100)])

        def start(packets):
            threads.append(threading.Thread(target=serve, args=[packets]))
            threads[0].start()
            return door.getsockname()[1]

        threads = []
        yield start
        threads[0].join()
    assert heard == [b"(dispinit version 4)\0", b"(dispbye)\0"]


def test_live_copes_with_the_network_and_ends_with_the_match(broadcast, capsys):
    log, sent = piece(attack()[:12]), [0, 1, 1, 1, 2, 5, 4, 6, 9, 10]
    packets = [b"(server_param (x 1))\0", *(packet(log, row) for row in sent), b"(show 7 ((b"]
    port = broadcast([packet(log, 3, mode=1), *packets, packet(log, 11, mode=2)])
    assert main(["soccer", "live", "--port", str(port), "--json"]) == 0
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    expected = rate(piece(attack()[[0, 1, 2, 5, 6, 9, 10, 11]]))
    assert [line["cycle"] for line in lines] == expected["cycles"] and lines[0]["score"] == [1, 0]
    for key in ("situation_score", "goal_probability"):
        assert [line[key]["left"] for line in lines] == pytest.approx(
            expected[key]["left"], abs=1e-3
        )


def test_live_says_when_the_server_falls_silent(broadcast):
    with pytest.raises(HarrayError, match="fell silent"):
        list(live(port=broadcast([packet(sample_match(), 0)]), timeout=1.5))


def test_live_shows_the_servers_refusal():
    with socket.socket(type=socket.SOCK_DGRAM) as door:
        door.bind(("127.0.0.1", 0))

        def refuse():
            door.sendto(b"(error no_more_monitor)\0", door.recvfrom(100)[1])

        threading.Thread(target=refuse).start()
        with pytest.raises(HarrayError, match=r"answers \(error no_more_monitor\)$"):
            list(live(port=door.getsockname()[1], timeout=2))


def test_live_rates_no_shoot_out(broadcast):
    log = piece(attack()[:4])
    port = broadcast([packet(log, row, mode) for row, mode in enumerate([3, 41, 45, 2])])
    assert [cycle.rating.cycle for cycle in live(port=port)] == [log.cycles[0]]


def with_modes(log, start, mode):
    modes = log.play_modes.copy()
    modes[start:] = mode
    return dataclasses.replace(log, play_modes=modes)


def test_a_shoot_out_is_not_rated():
    found = rate(with_modes(piece(attack()), 40, "penalty_taken_r"))
    assert found["cycles"] == piece(attack()[:40]).cycles.tolist()
    assert found["notes"] == ["the shoot-out's 25 cycles are not rated"]


@pytest.mark.parametrize("player", [5, 16], ids=["attacker", "defender"])
def test_an_absent_player_counts_for_nothing(player):
    def sent_off(place):
        log = piece(attack()[:60])
        log.states[:, player - 1], log.positions[:, player] = 0x80000, place
        return log

    parked, rater = sent_off((33, -37)), Rater()
    for place in ((-33, -37), (51, 0), (45, 3)):
        np.testing.assert_allclose(rated(sent_off(place)), rated(parked), atol=1e-5)
    for frame in zip(parked.cycles, parked.positions, parked.velocities, strict=True):
        rating = rater.update(*frame)
    assert rating.goal_probability["left"] == pytest.approx(rated(parked)[1, -1, 0], abs=1e-4)
    assert rating.predicted_positions[player].tolist() == [33, -37]
    assert (
        0.3 < rated(parked)[1, -20:, 0].mean() / rated(piece(attack()[:60]))[1, -20:, 0].mean() < 3
    )


def test_a_repeated_cycle_rates_the_new_frame():
    log, rater = piece(attack()[[0, 58]]), Rater()
    rater.update(100, log.positions[0], log.velocities[0])
    found = rater.update(100, log.positions[1], log.velocities[1])
    assert found.as_dict() == Rater().update(100, log.positions[1], log.velocities[1]).as_dict()


@pytest.mark.parametrize(
    ("place", "speed", "message"),
    [
        (lambda xy: 100 * xy, 100, "give metres from the centre spot"),
        (lambda xy: xy / [52.5, 34], 1, "give metres from the centre spot"),
        (lambda xy: xy + [52.5, 34], 1, "give metres from the centre spot"),  # noqa: RUF005
        (lambda xy: xy[:, ::-1], 1, "give metres from the centre spot"),
        (lambda xy: xy, 10, "give metres a cycle"),
    ],
    ids=["centimetres", "shares", "from a corner", "y first", "metres a second"],
)
def test_other_units_are_refused(place, speed, message):
    log = piece(attack()[[59]])
    with pytest.raises(InputError, match=message):
        Rater().update(1, place(log.positions[0]), speed * log.velocities[0])


def test_rate_says_what_is_wrong_with_a_match(capsys, tmp_path):
    (tmp_path / "alone.rcg").write_bytes(fixture_text("v6").replace(b" agent2d ", b" null "))
    for log, words in (
        (LOGS / "v6.rcg.gz", "cut short"),
        (tmp_path / "alone.rcg", "no team played"),
    ):
        page = tmp_path / f"{log.name}.html"
        assert main(["soccer", "rate", str(log), "--html", str(page)]) == 0
        assert words in capsys.readouterr().out and words in page.read_text()
