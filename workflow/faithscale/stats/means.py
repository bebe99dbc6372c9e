"""The mean of one number per problem, with its interval and its test against zero."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from faithscale.stats.intervals import DIGITS, LEVEL, Floats, estimates


class Mean(NamedTuple):
    mean: float | None = None
    low: float | None = None
    high: float | None = None

    def named(self, name: str) -> dict[str, float | None]:
        return {name: self.mean, f"{name}_low": self.low, f"{name}_high": self.high}


def column_means(values: Floats, bounds: Callable[[Floats], Floats]) -> list[Mean]:
    """Each over the problems measured in its column; empty if there are none."""
    found = estimates(values.round(DIGITS), bounds).T
    return [Mean() if np.isnan(own[0]) else Mean(*own.tolist()) for own in found]


def t_interval(values: Floats) -> Mean:
    """For values without bounds; NaN is left out. Values that do not vary give no interval."""
    values = values[~np.isnan(values)].round(DIGITS)
    if not len(values) or not np.ptp(values):
        return Mean(*values[:1].tolist())
    spread = special.stdtrit(len(values) - 1, (1 + LEVEL) / 2) * _standard_error(values)
    return Mean(*(values.mean() + np.array([0, -spread, spread])).round(DIGITS).tolist())


def p_of_no_difference(differences: Floats) -> float | None:
    """Two-sided, from one difference per problem; NaN is left out.

    Wins and losses alone get McNemar's exact test. Other differences get the t-test, which errs
    when few problems differ: so p is at least the chance that those all fall on one side.
    """
    differences = differences[~np.isnan(differences)].round(DIGITS)
    if len(differences) < 2:
        return None
    moved = differences[differences != 0]
    if not len(moved):
        return 1.0
    if np.ptp(abs(moved)) == 0:
        p = mcnemar_exact((moved > 0).sum(), (moved < 0).sum())
    else:
        t = abs(differences.mean()) / _standard_error(differences)
        p = max(2 * special.stdtr(len(differences) - 1, -t), 2.0 ** (1 - len(moved)))
    return float(f"{min(p, 1):.10g}")


def mcnemar_exact(solved: int, broken: int) -> float:
    """The chance that a fair coin splits as many tosses at least as unevenly."""
    fewer, more = sorted((solved, broken))
    return float(2 * special.betainc(more, fewer + 1, 0.5)) if more - fewer > 1 else 1.0


def _standard_error(values: Floats) -> float:
    return values.std(ddof=1) / np.sqrt(len(values))
