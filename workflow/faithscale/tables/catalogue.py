"""Which tables there are, and what each is made from."""

from collections.abc import Collection
from typing import NamedTuple

from faithscale.probes.catalogue import BATTERY
from faithscale.study.settings import Study
from faithscale.votes.catalogue import ADAPTIVE, CDG, MAJORITY, VOTES


class Recipe(NamedTuple):
    module: str
    """In `faithscale.tables`; it has a function named as the table."""
    inputs: tuple[str, ...]
    needs: Collection[str] = ()
    """The table is made only for a study with one of these votes or probes. Empty: for all."""
    figures: tuple[str, ...] = ()
    """Drawn from this table alone, by functions of these names in `faithscale.figures.{module}`."""


TABLES = {
    "recommendations": Recipe("recommendations", ("pools", "chances", "vote_scores")),
    "table1": Recipe("setup", ("provenance", "pools")),
    "table2": Recipe("results", ("stats", "provenance")),
    "table3": Recipe("changes", ("scores",)),
    "table4": Recipe("significance", ("scores",)),
    "table5": Recipe("changes", ("scores", "pools")),
    "table6": Recipe("changes", ("scores", "curves")),
    "table7": Recipe("setup", ("provenance",)),
    "table8": Recipe("results", ("stats",)),
    "table9": Recipe("costs", ("pools", "early", "probe_usage")),
    "scaling": Recipe("results", ("curves",)),
}

_RIVALS = VOTES.keys() - {MAJORITY}
_CONFIDENT = [vote for vote, needs in VOTES.items() if needs.signal == "confidence"]
_TRACES = ("pools", "signals")
VOTE_TABLES = {
    "votes": Recipe("votes", ("comparisons",), (), ("accuracy_by_budget", "accuracy_by_tokens")),
    "adaptive": Recipe("votes", ("comparisons",), ADAPTIVE, ("adaptive",)),
    "vote_tests": Recipe("duels", ("comparisons",), _RIVALS, ("vote_faithfulness",)),
    "disagreements": Recipe("duels", ("duels",), _RIVALS, ("disagreements",)),
    "ablations": Recipe("duels", ("comparisons", *_TRACES), [CDG], ("ablations",)),
    **{
        name: Recipe("confidence", _TRACES, _CONFIDENT, (name,))
        for name in (
            "confidence_curves",
            "distributions",
            "gain_direction",
            "signals",
            "calibration",
        )
    },
}
PROBE_TABLES = {
    "probes": Recipe("probes", ("probe_scores",), (), ("probes",)),
    "hypotheses": Recipe("hypotheses", ("probe_scores",)),
    "comparisons": Recipe("comparisons", ("scores", "probe_scores", "chances", "pools")),
    "probe_agreement": Recipe(
        "agreement",
        ("probed", "probe_scores", *_TRACES),
        [*BATTERY, *_CONFIDENT],
        ("probe_agreement",),
    ),
    "truncation": Recipe("probes", ("steps",), ["truncation"], ("truncation",)),
    "steps": Recipe("probes", ("steps",), ["resample", "attention"], ("steps",)),
    "probe_costs": Recipe("costs", ("probe_usage",), BATTERY),
}
RECIPES = TABLES | VOTE_TABLES | PROBE_TABLES
DRAWN_FROM = {figure: name for name, recipe in RECIPES.items() for figure in recipe.figures}


def default_tables(study: Study) -> list[str]:
    has = {*study.votes, *study.probes}
    return [name for name, own in RECIPES.items() if not own.needs or has & {*own.needs}]


def default_figures(study: Study) -> list[str]:
    """With the majority alone, Figure 2 says it all; with the early answer alone, Figure 3."""
    said = ["votes"] * (not _RIVALS & {*study.votes}) + ["probes"] * (not study.battery)
    tables = {*default_tables(study)} - {*said}
    return [figure for figure, table in DRAWN_FROM.items() if table in tables]


def figure_module(figure: str) -> str:
    table = DRAWN_FROM[figure]
    return f"figures.{'probes' if table in PROBE_TABLES else RECIPES[table].module}"
