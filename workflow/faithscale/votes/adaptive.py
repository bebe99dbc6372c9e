"""Rules that stop sampling. None looks ahead, so the same code replays a pool and runs live."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from faithscale.stats.intervals import Floats
from faithscale.study.voting import Voting
from faithscale.votes.catalogue import CUTTING
from faithscale.votes.draws import Draws, Flags, Ints, Outcome

SLACK = 1e-9
"""Keeps rounding from deciding whether a bound is reached."""


class Course(NamedTuple):
    """By row and position."""

    stops: Flags
    weights: Floats
    """Each trace's vote. 0: it has none."""
    cut_below: Floats | None = None
    """The window mean under which the trace is cut short."""


def adaptive(draws: Draws, voting: Voting) -> Course:
    """Stop at a lead that is set by what one more sample is likely to gain, and to cost.

    A strong runner-up raises it, since close races are where an early stop errs. Scattered answers
    lower it, since the leader is then seldom right, and so do the tokens spent.
    """
    top, second = _counts(draws)
    taken = np.arange(1, draws.size + 1)

    def weigh() -> tuple[Floats, Floats]:
        if not voting.brevity:
            return draws.votes, top - second
        lengths = draws["tokens"].clip(1)
        first = np.take_along_axis(lengths, draws.answered.argmax(1)[:, None], 1)
        weights = draws.answered * np.nan_to_num((first / lengths) ** voting.brevity, nan=1)
        ahead = np.subtract(*draws.race(weights))
        return weights, ahead * draws.answered.cumsum(1) / weights.cumsum(1).clip(1)

    weights, lead = draws.once(("lead", voting.brevity), weigh)
    rival, others, millions = draws.once(
        "state of the race",
        lambda: (np.sqrt(second), taken - top - second, np.nancumsum(draws["tokens"], 1) / 1e6),
    )
    needed = voting.margin + voting.doubt * rival - voting.scatter * others
    needed -= voting.thrift * millions
    needed[:, 0] = voting.margin  # one trace is no race, so a live run can start with two
    if voting.horizon:
        needed *= (1 - taken / voting.horizon).clip(0)
    stops = lead >= needed - SLACK
    if draws.size > 1:
        stops[:, 1] |= (top[:, 1] == 2) & (draws["tokens"][:, :2].max(1) <= voting.short)
    return Course(stops, weights)


def adaptive_beta(draws: Draws, voting: Voting) -> Course:
    """Aggarwal et al., arXiv 2305.11860."""
    top, second = _counts(draws)
    both = draws.once("their sum", lambda: (top + second).astype(int))
    return Course(top >= _convincing(draws.size, voting.certainty)[both], draws.votes)


def adaptive_lead(draws: Draws, voting: Voting) -> Course:
    top, second = _counts(draws)
    return Course(top - second >= voting.lead, draws.votes)


def adaptive_window(draws: Draws, voting: Voting) -> Course:
    """Li et al., arXiv 2401.10480. A unanimous batch outweighs all that came before."""
    size, stops = voting.batch, np.zeros_like(draws.answered)
    whole = draws.size // size
    batches = draws["answer_class"][:, : whole * size].reshape(len(stops), whole, size)
    stops[:, size - 1 :: size] = (batches == batches[..., :1]).all(2)
    stops &= draws.answered
    return Course(stops, draws.answered + stops * float(draws.size))


def deepconf_online(percentile: int, draws: Draws, voting: Voting) -> Course:
    """Fu et al., arXiv 2508.15260. Traces at or above the threshold vote by their lowest window."""

    def weigh() -> tuple[Floats, ...]:
        lowest, later = draws["lowest"], np.arange(draws.size) >= voting.warm_up
        threshold = warm_up_threshold(lowest[:, : voting.warm_up], percentile)
        weights = np.where(draws.answered & (lowest >= threshold), lowest.clip(SLACK), 0)
        top = np.maximum.accumulate(draws.totals(weights), 1)
        return weights, np.where(later, threshold, -np.inf), top, weights.cumsum(1)

    weights, cut_below, top, total = draws.once(("online", percentile, voting.warm_up), weigh)
    stops = (top > 0) & (top >= (voting.consensus - SLACK) * total)
    stops[:, : voting.warm_up - 1] = False
    return Course(stops, weights, cut_below)


def warm_up_threshold(lowest: Floats, percentile: int) -> Floats:
    """Each row's interpolated percentile, as a column. An empty reply has no window to count."""
    rank = (np.isfinite(lowest).sum(1, keepdims=True).clip(1) - 1) * percentile
    ordered = np.nan_to_num(np.sort(lowest))
    below, above = (np.take_along_axis(ordered, i, 1) for i in (rank // 100, -(-rank // 100)))
    return below + (above - below) * (rank % 100 / 100)


RULES: dict[str, Callable[[Draws, Voting], Course]] = {
    **{rule.__name__: rule for rule in (adaptive, adaptive_beta, adaptive_lead, adaptive_window)},
    **{name: partial(deepconf_online, percentile) for name, percentile in CUTTING.items()},
}


def replay(rule: str, draws: Draws, voting: Voting, *, cutting: bool = True) -> Outcome:
    """Every token up to the stop counts. Without `cutting`, traces were cut as they were made."""
    stops, weights, cut_below = RULES[rule](draws, voting)
    samples = np.where(stops.any(1), stops.argmax(1) + 1, draws.size)
    taken = np.arange(samples.max()) < samples[:, None]
    reached = np.s_[:, : taken.shape[1]]
    tokens = np.where(taken, draws["tokens"][reached], 0)
    if cutting and cut_below is not None:
        cut = taken & (draws["lowest"][reached] < cut_below[reached])
        cut &= draws["length"][reached] >= voting.window
        tokens[cut] = _cut_at(draws, draws.traces[reached][cut], cut_below[reached][cut])
    totals = draws.tally(taken, weights[reached])
    return Outcome(draws.winner(np.where(totals > 0, totals, -np.inf)), samples, tokens.sum(1))


def _cut_at(draws: Draws, traces: Ints, thresholds: Floats) -> Ints:
    """The tokens that each trace has when it first falls below its threshold, by bisection."""
    signals = draws.signals
    low, high = signals["falls_from"][traces], signals["falls_from"][traces + 1] - 1
    while (low < high).any():
        middle = (low + high) // 2
        below = signals["fall_to"][middle] < thresholds
        low, high = np.where(below, low, middle + 1), np.where(below, middle, high)
    return signals["fall_at"][low]


def _counts(draws: Draws) -> tuple[Floats, Floats]:
    return draws.once("two top counts", lambda: draws.race(draws.votes))


@cache
def _convincing(most: int, certainty: float) -> Ints:
    """For each v1 + v2, the least v1 at which P(p > 1/2) under Beta(v1 + 1, v2 + 1) suffices.

    That probability is the chance of at most v1 heads in v1 + v2 + 1 tosses.
    """
    needed = []
    heads: Floats = np.ones(1)
    for _ in range(most + 1):
        heads = np.convolve(heads, [0.5, 0.5]).astype(float)
        needed.append(heads.cumsum().searchsorted(certainty))
    return np.array(needed)
