"""Rules that take a fixed number of traces. Each scores every answer, and the highest wins."""

from collections.abc import Callable
from functools import partial

import numpy as np

from faithscale.stats.intervals import Floats
from faithscale.study.voting import Voting
from faithscale.votes.draws import Draws, Flags

SHORTEST_TRACE = 10


def majority(draws: Draws, voting: Voting) -> Floats:
    return draws.scores()


def cdg(draws: Draws, alpha: float, beta: float | Floats, gain: str) -> Floats:
    """count^alpha times the mean over an answer's traces of (mean confidence + beta * gain)."""
    voters = draws.once("long enough", lambda: draws.answered & (draws["length"] >= SHORTEST_TRACE))
    counts = draws.once("their counts", lambda: draws.tally(voters))

    def means(signal: str) -> Floats:
        return draws.once(("mean", signal), lambda: draws.tally(voters, draws[signal]) / divisor)

    divisor = draws.once("divisor", lambda: counts.clip(1))
    power = draws.once(("power", alpha), lambda: counts**alpha)
    return np.where(counts, power * (means("confidence") + beta * means(gain)), -np.inf)


def weighted(signal: str, draws: Draws, voting: Voting) -> Floats:
    return draws.scores(weights=draws[signal])


def filtered(signal: str, draws: Draws, voting: Voting) -> Floats:
    return draws.scores(most_confident(signal, draws, voting.keep), draws[signal])


def most_confident(signal: str, draws: Draws, keep: int) -> Flags:
    """The answered traces at or above the interpolated percentile.

    No trace lies between that and the next value up, whose rank is free of rounding.
    """
    values = np.where(draws.answered, draws[signal], np.inf)
    rank = -(-(draws.answered.sum(1, keepdims=True).clip(1) - 1) * (100 - keep) // 100)
    return draws.answered & (values >= np.take_along_axis(np.sort(values), rank, 1))


def best_trace(signal: str, sign: int, draws: Draws, voting: Voting) -> Floats:
    """The answer of the one trace with the most of the signal, or with the least."""
    values = np.where(draws.answered, sign * draws[signal], -np.inf)
    return draws.scores(draws.answered & (np.arange(draws.size) == values.argmax(1)[:, None]))


GAINS = {"cdg": "gain", "cdg_no_start": "last"}
"""What each form of `cdg` multiplies by beta."""
RULES: dict[str, Callable[[Draws, Voting], Floats]] = {
    "majority": majority,
    "deepconf_mean": partial(weighted, "confidence"),
    "deepconf_tail": partial(filtered, "tail"),
    "deepconf_tail_unfiltered": partial(weighted, "tail"),
    "deepconf_lowest": partial(weighted, "lowest"),
    "deepconf_bottom": partial(weighted, "bottom"),
    "deepconf_bottom_filtered": partial(filtered, "bottom"),
    "mean_logprob": partial(best_trace, "logprob", 1),
    "shortest": partial(best_trace, "tokens", -1),
}
