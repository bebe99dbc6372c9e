"""A recommendation in plain words."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from faithscale.report.words import about, counted, listed, points
from faithscale.stats.hypotheses import UNKNOWN
from faithscale.stats.recommendation import ONE_SAMPLE, VOTE, WORTHWHILE
from faithscale.tables.recommendations import extra_cost
from faithscale.tables.table import Row
from faithscale.votes.catalogue import ADAPTIVE, MAJORITY


class Advice(NamedTuple):
    verdict: str
    headline: str
    gain: str | None
    """With its interval, for the overview."""
    cost: str | None
    facts: dict[str, str]
    basis: str


def advise(row: Row, hypotheses: pl.DataFrame, table2: Row) -> Advice:
    """From a cell's row of recommendations, its hypotheses, and its last row of Table 2."""
    single, gain = f"{row['accuracy_baseline']:.1%}", None
    basis = counted(row["problems"], "problem")
    if row["vote"] is None:
        headline = "The data cannot tell."
        facts = {"Accuracy": f"One sample is right on {single}. But {row['note']}."}
    else:
        interval = f"{points(row['gain_low'])} to {points(row['gain_high'])}"
        gain = None if row["verdict"] == ONE_SAMPLE else f"{points(row['gain'])} ({interval})"
        change = (
            f"{points(row['gain'])} points (95% interval {interval}), from {single} with one "
            f"sample to {row['accuracy']:.1%}."
        )
        headline, facts = _decided(row, single, change)
        basis += f", {counted(row['options'], 'option')} up to N = {row['largest_n']:.0f}"
        basis += f"; {row['note']}" if row["note"] else ""
    facts["Faithfulness"] = " ".join(_faithfulness(hypotheses, table2))
    return Advice(row["verdict"], headline, gain, extra_cost(row), facts, f"From {basis}.")


def _decided(row: Row, single: str, change: str) -> tuple[str, dict[str, str]]:
    if row["verdict"] == ONE_SAMPLE:
        most = f"{100 * WORTHWHILE:g} point"
        return "Use one sample.", {"Gain": f"No vote gains {most} over one sample's {single}."}
    if row["verdict"] == VOTE:
        low, high = extra_cost(row, "_low"), extra_cost(row, "_high")
        cost = f"{extra_cost(row)} for each extra right answer ({low} to {high})."
        return f"Use {_option(row)}.", {"Gain": change, "Cost": cost}
    goal = "that gain" if row["gain"] > WORTHWHILE else f"a gain of {100 * WORTHWHILE:g} point"
    return "The data cannot tell whether voting helps.", {
        "Gain": f"The likeliest choice is {_option(row)}: {change}",
        "To tell": f"It would take {about(row['problems_needed'])} problems to show {goal}.",
    }


def _option(row: Row) -> str:
    samples = counted(row["n"], "sample")
    if row["vote"] in ADAPTIVE:
        return f"{row['vote']} with at most {samples} ({row['samples']:.1f} on average)"
    return (
        f"the majority of {samples}" if row["vote"] == MAJORITY else f"{row['vote']} over {samples}"
    )


def _faithfulness(hypotheses: pl.DataFrame, table2: Row) -> Iterator[str]:
    """Only the hypotheses give a direction: the vote's own score moves with no chain at all."""
    if hypotheses.is_empty():
        yield "Not measured, since the study has no probe."
        return
    if table2["faithfulness"] is not None:
        yield f"Reasoning changes the early answer in {table2['faithfulness']:.0%} of traces."
    vote = f"under the majority of {hypotheses['n'][0]:.0f}"
    told = hypotheses.filter(pl.col("verdict") != UNKNOWN)
    if verdicts := [f"{verdict} by {_probes(own)}" for (verdict,), own in _groups(told, "verdict")]:
        yield f"{vote.capitalize()}, it {'; it '.join(verdicts)}."
    for (note,), own in _groups(hypotheses.filter(verdict=UNKNOWN), "note"):
        if own["change"].is_null().all():
            yield f"No change can be measured by {_probes(own)}: {note}."
        else:
            needed = own["problems_needed"].drop_nulls().to_list()
            reason = note or f"that would take {about(max(needed))} problems"
            yield f"Whether it changes {vote} cannot be told by {_probes(own)}: {reason}."


def _groups(rows: pl.DataFrame, key: str) -> list[tuple[tuple[object, ...], pl.DataFrame]]:
    return [*rows.group_by(key, maintain_order=True)]


def _probes(rows: pl.DataFrame) -> str:
    names = listed(name.replace("_", "-") for name in rows["probe"])
    return f"the {names} probe{'s' * (len(rows) > 1)}"
