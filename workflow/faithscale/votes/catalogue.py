"""Which voting rules there are, and what each depends on."""

from typing import NamedTuple

MAJORITY, CDG = "majority", "cdg"


class Needs(NamedTuple):
    signal: str | None = None
    """What every answered trace must have: `confidence`, `logprob` or `tokens`."""
    settings: tuple[str, ...] = ()
    """The keys of `voting` that shape the rule."""


_GAIN = Needs("confidence", ("alpha", "beta", "percent"))
_WINDOWED = Needs("confidence", ("window",))
_FILTERED = Needs("confidence", ("window", "keep"))
_ONLINE = Needs("confidence", ("window", "warm_up", "consensus"))

FIXED = {
    MAJORITY: Needs(),
    CDG: _GAIN,
    "cdg_no_start": _GAIN,
    "deepconf_mean": Needs("confidence"),
    "deepconf_tail": _FILTERED,
    "deepconf_tail_unfiltered": _WINDOWED,
    "deepconf_lowest": _WINDOWED,
    "deepconf_bottom": _WINDOWED,
    "deepconf_bottom_filtered": _FILTERED,
    "mean_logprob": Needs("logprob"),
    "shortest": Needs("tokens"),
}
ADAPTIVE = {
    "adaptive": Needs(
        None, ("margin", "doubt", "scatter", "thrift", "short", "horizon", "brevity")
    ),
    "adaptive_beta": Needs(None, ("certainty",)),
    "adaptive_window": Needs(None, ("batch",)),
    "adaptive_lead": Needs(None, ("lead",)),
    "deepconf_online_low": _ONLINE,
    "deepconf_online_high": _ONLINE,
}
VOTES = FIXED | ADAPTIVE
CUTTING = {"deepconf_online_low": 90, "deepconf_online_high": 10}
"""The rules that cut traces short, with the percentile of the warm-up at which they do."""
BIASED = "the pool was sampled by {}, so it is no fair sample for this"
