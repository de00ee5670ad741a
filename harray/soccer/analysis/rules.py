"""From touches and the referee's decisions to events. docs/analysis.md has the rules."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from harray.soccer.best.reach import BALL_DECAY, GOAL_HALF_WIDTH, GOAL_X
from harray.soccer.logs.actions import CATCH, KICK, TACKLE, Action
from harray.soccer.logs.gamelog import GameLog, Goal
from harray.soccer.logs.touches import PLAY_ON, RESTART, Touch, scorer, touches
from harray.soccer.pitch import GOALIE_FLAG, SIDES, TEAM_SIZE, Side, slot_of

PASS, DRIBBLE, SHOT, OWN_GOAL = "pass", "dribble", "shot", "own goal"
INTERCEPTION, SAVE, FOUL, OFFSIDE = "interception", "save", "foul", "offside"
CLEARANCE, DUEL = "clearance", "duel"

_OFFENCE = re.compile(
    r"(offside|foul_charge|foul_push|foul_multiple_attack|foul_ballout|back_pass|free_kick_fault"
    r"|catch_fault|illegal_defense)_([lr])"
)
_SHORTEST_DRIBBLE = 2.0  # metres; less is the ball being brought under control
_SLOWEST_PASS = 1.2  # metres a cycle; a slower ball that an opponent wins was meant to be kept
_SHOT_RANGE, _SHOT_SPEED, _WIDE = 30.0, 1.5, 3.0  # metres, metres a cycle, and metres past a post


@dataclass(slots=True)
class Event:
    """Its value is taken between `valued_from`, by default its own `row`, and its `end_row`."""

    type: str
    side: Side
    player: int | None
    row: int
    end_row: int
    success: bool
    to: Action | None = None
    valued_from: int | None = None
    goal: Side | None = None  # the team that scored at its end
    on_target: bool | None = None


class _Whistle(NamedTuple):
    row: int  # the first of the new play mode
    goal: Goal | None


def find_events(log: GameLog) -> list[Event]:
    """In the order in which they began."""
    return sorted(_Finder(log).events(), key=lambda event: event.row)


class _Finder:
    def __init__(self, log: GameLog) -> None:
        self._log, self._touches, modes = log, touches(log), log.play_modes
        self._tackles = [action for action in log.actions if action.kind == TACKLE]
        self._ball = log.positions[:, 0].tolist()
        self._changes = (np.flatnonzero(modes[1:] != modes[:-1]) + 1).tolist()
        goal_rows = np.searchsorted(log.cycles, [goal.cycle for goal in log.goals])
        self._goals = dict(zip(goal_rows.clip(max=len(modes) - 1).tolist(), log.goals, strict=True))
        self._stops = sorted({*(r for r in self._changes if modes[r] != PLAY_ON), *self._goals})

    def events(self) -> Iterator[Event]:
        start, waiting_since = 0, 0
        ends = np.searchsorted([touch.row for touch in self._touches], self._stops).tolist()
        whistles = [_Whistle(row, self._goals.get(row)) for row in self._stops]
        last = _Whistle(len(self._log.cycles) - 1, None)
        for end, whistle in zip([*ends, len(self._touches)], [*whistles, last], strict=True):
            if spell := self._touches[start:end]:
                yield from self._set_piece(spell[0], waiting_since)
                yield from self._spell(spell, whistle)
                waiting_since = whistle.row
            elif whistle.goal:  # the log begins after its last touch, or that was a set piece's
                yield self._untouched_goal(whistle.goal, whistle.row)
            start = end
        yield from self._offences()
        yield from self._failed_tackles()

    def _set_piece(self, first: Touch, since: int) -> Iterator[Event]:
        if restart := RESTART.fullmatch(self._log.play_modes[first.row]):
            kind, taker = restart[1].removeprefix("indirect_").replace("_", " "), first.by[0]
            # The walk back after a goal is no part of the kick-off's value.
            start = first.row if kind == "kick off" else since
            yield Event(kind, taker.side, taker.player, first.row, first.row, True, None, start)

    def _spell(self, spell: list[Touch], whistle: _Whistle) -> Iterator[Event]:
        """Unbroken play. A run of one player's touches is one turn on the ball."""
        first = 0
        for place, touch in enumerate(spell):
            following = spell[place + 1] if place + 1 < len(spell) else None
            if following and _is_same_player(touch, following):
                continue
            yield from self._turn(spell[first], touch, following, whistle)
            first = place + 1

    def _turn(
        self, first: Touch, last: Touch, following: Touch | None, whistle: _Whistle
    ) -> Iterator[Event]:
        end, goal = (following.row, None) if following else (whistle.row, whistle.goal)
        holder = scorer(goal, self._touches) if goal else None
        if holder is None and len(last.by) > 1:
            yield from self._duel(last, following, end)
            return
        holder = holder or last.by[0]
        if holder.kind == CATCH and not goal:
            return
        final = self._last_touch(holder, last.row, end, following, goal)
        final.valued_from = first.row
        carried = math.dist(self._ball[first.row], self._ball[last.row]) >= _SHORTEST_DRIBBLE
        if final.type == DRIBBLE:
            final.row = first.row
        elif carried:
            yield Event(DRIBBLE, holder.side, holder.player, first.row, last.row, True)
            final.valued_from = last.row
        yield final
        if following and not final.success:
            yield from self._answers(final, following)

    def _last_touch(
        self, holder: Action, row: int, end: int, following: Touch | None, goal: Goal | None
    ) -> Event:
        receivers = following.by if following else []
        event = Event(PASS, holder.side, holder.player, row, end, False)
        if goal:
            event.goal, event.success = goal.side, goal.side == holder.side
            event.type, event.on_target = (SHOT, True) if event.success else (OWN_GOAL, None)
        elif len(receivers) == 1 and receivers[0].side == holder.side and receivers[0].kind == KICK:
            event.success, event.to = True, receivers[0]
        else:
            event.to = max(receivers, key=lambda r: r.side != holder.side, default=None)
            if (miss := self._miss(holder.side, row)) < _WIDE:
                event.type, event.on_target = SHOT, miss <= 0
            elif holder.kind == TACKLE:
                event.type = CLEARANCE
            elif math.hypot(*self._log.velocities[row + 1, 0]) < _SLOWEST_PASS:
                event.type = DRIBBLE
        return event

    def _miss(self, side: Side, row: int) -> float:
        """By how many metres the ball, left alone, passes the goal; infinite if it is no shot."""
        facing = 1 if side == "left" else -1
        (x, y), (vx, vy) = self._ball[row + 1], self._log.velocities[row + 1, 0].tolist()
        ahead, speed = GOAL_X - facing * x, facing * vx
        near = math.hypot(ahead, y) <= _SHOT_RANGE and math.hypot(vx, vy) >= _SHOT_SPEED
        if not near or speed <= max(ahead * (1 - BALL_DECAY), 0):
            return math.inf
        return abs(y + vy * ahead / speed) - GOAL_HALF_WIDTH

    def _answers(self, lost: Event, following: Touch) -> Iterator[Event]:
        """What the other team gained is what this one lost."""
        winner = lost.to
        if winner is None or winner.side == lost.side:
            return
        is_keeper = (
            self._log.states[following.row, slot_of(winner.side, winner.player)] & GOALIE_FLAG
        )
        if lost.on_target and is_keeper:
            kind = SAVE
        else:
            kind = INTERCEPTION if winner.kind == KICK else winner.kind
        row = following.row
        yield Event(kind, winner.side, winner.player, row, row, True, None, min(lost.row + 1, row))

    def _duel(self, touch: Touch, following: Touch | None, end: int) -> Iterator[Event]:
        """Several players at once. Each succeeds if a teammate is next on the ball."""
        next_sides = {action.side for action in following.by} if following else set()
        for action in touch.by:
            yield Event(
                DUEL, action.side, action.player, touch.row, end, next_sides == {action.side}
            )

    def _untouched_goal(self, goal: Goal, row: int) -> Event:
        last = scorer(goal, self._touches)
        side, player = (last.side, last.player) if last else (goal.side, None)
        kind = SHOT if side == goal.side else OWN_GOAL
        return Event(kind, side, player, max(row - 1, 0), row, kind == SHOT, goal=goal.side)

    def _offences(self) -> Iterator[Event]:
        """The clock stops within a cycle for most, and at the next cycle's start for the others."""
        log = self._log
        calls = [(row, log.stoppages[row]) for row in np.flatnonzero(log.stoppages[:-1]).tolist()]
        for row, mode in calls + [(row - 1, log.play_modes[row]) for row in self._changes]:
            if offence := _OFFENCE.fullmatch(mode):
                side = SIDES[offence[2] == "r"]
                kind = OFFSIDE if offence[1] == "offside" else FOUL
                yield Event(kind, side, self._offender(side, row, kind), row, row + 1, False)

    def _offender(self, side: Side, row: int, kind: str) -> int:
        """Who had just tackled, or else who was nearest to the ball."""
        cycle = int(self._log.cycles[row])
        for action in reversed(self._tackles if kind == FOUL else []):
            if action.side == side and cycle - 1 <= action.cycle <= cycle:
                return action.player
        first = 1 + slot_of(side, 1)
        offsets = self._log.positions[row, first : first + TEAM_SIZE] - self._ball[row]
        return 1 + int(np.hypot(*offsets.T).argmin())

    def _failed_tackles(self) -> Iterator[Event]:
        log = self._log
        for action in self._tackles:
            if not action.success and not action.stoppage:
                row = int(np.searchsorted(log.cycles, action.cycle))
                if row + 1 < len(log.cycles) and log.play_modes[row] == PLAY_ON:
                    yield Event(TACKLE, action.side, action.player, row, row + 1, False)


def _is_same_player(touch: Touch, following: Touch) -> bool:
    if len(touch.by) > 1 or len(following.by) > 1:
        return False
    (first,), (second,) = touch.by, following.by
    return (first.side, first.player) == (second.side, second.player)
