"""`Surface` as a Ray Tune search algorithm."""

from collections import deque
from collections.abc import Sequence
from typing import Any

from ray.tune.search import Searcher

from harray.runtime.runs.trials import Config
from harray.soccer.trials.surface import Surface


class SurfaceSearcher(Searcher):
    """It first suggests the matches in `played`, and then fills the turns that are free."""

    def __init__(
        self, surface: Surface, candidates: Sequence[Config], played: deque[Config], opponents: int
    ) -> None:
        super().__init__(metric="score", mode="max")
        self._surface, self._candidates, self._opponents = surface, candidates, opponents
        self._played, self._taken = played, {config["turn"] for config in played}
        self._running: dict[str, Config] = {}
        self._turn = 0

    def suggest(self, trial_id: str) -> Config:
        if self._played:
            config = self._played.popleft()
        else:
            while self._turn in self._taken:
                self._turn += 1
            self._taken.add(self._turn)
            config = self._candidates[self._surface.next_candidate()] | {"turn": self._turn}
        self._running[trial_id] = config
        return config

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        config = self._running.pop(trial_id)
        score = result["score"] if result and result.get("played") else None
        self._surface.add(config["candidate"], config["turn"] % self._opponents, score)

    def save(self, checkpoint_path: str) -> None:
        """The stored matches are its whole state."""
