"""A league's table, with each team's strength in goals a match."""

from collections.abc import Mapping, Sequence

import numpy as np
import scipy  # its parts load on first use

from harray.results.trials import Standing
from harray.soccer.campaigns.standings import wins_draws_losses

Scores = Mapping[
    tuple[str, str], Sequence[tuple[int, int]]
]  # by pairing, from its first team's side


def strengths(teams: Sequence[str], scores: Scores) -> tuple[np.ndarray, np.ndarray]:
    """Those whose differences fit the pairings' mean goal differences best and whose mean is zero,
    and their standard errors."""
    played = {pair: np.array(results, float) for pair, results in scores.items() if results}
    design = np.zeros((len(played), len(teams)))
    means, variances = np.zeros((2, len(played)))
    for row, ((first, second), results) in enumerate(played.items()):
        design[row, teams.index(first)], design[row, teams.index(second)] = 1, -1
        differences, count = results[:, 0] - results[:, 1], len(results)
        # A few matches can agree by chance. Goals that fall at random vary by their own number.
        by_chance = (results.sum() + 1) / count
        means[row] = differences.mean()
        variances[row] = max(differences.var(ddof=1) if count > 1 else 0, by_chance) / count
    fit = np.linalg.pinv(design)
    return fit @ means, np.sqrt(fit**2 @ variances)


def standings(teams: Sequence[str], scores: Scores) -> list[Standing]:
    """By points, three for a win and one for a draw, and then by strength."""
    rows, reach = [], scipy.stats.norm.ppf(0.975)
    for team, strength, error in zip(teams, *strengths(teams, scores), strict=True):
        own = [
            score if team == pair[0] else score[::-1]
            for pair, results in scores.items()
            if team in pair
            for score in results
        ]
        wins, draws, losses = wins_draws_losses(scored - conceded for scored, conceded in own)
        interval = [float(strength - reach * error), float(strength + reach * error)]
        rows.append(
            Standing(
                team=team,
                matches=len(own),
                wins=wins,
                draws=draws,
                losses=losses,
                goals_for=sum(scored for scored, _ in own),
                goals_against=sum(conceded for _, conceded in own),
                points=3 * wins + draws,
                strength=float(strength) if own else None,
                interval=interval if own else None,
            )
        )
    return sorted(rows, key=lambda row: (-row.points, -(row.strength or 0)))
