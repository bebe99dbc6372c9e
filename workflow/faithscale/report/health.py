"""What in a run was unanswered, cut off or not measurable."""

import polars as pl

from faithscale.replies.records import LOW_CONFIDENCE
from faithscale.report.words import counted
from faithscale.tables.grid import Grid
from faithscale.tables.sources import Sources
from faithscale.tables.table import CELL, Table, frame
from faithscale.traces.pool import WARNING_SHARE

FAULTS = {
    "unanswered": "give no answer. Check the prompts and the data set's kind.",
    "truncated": "were cut off at the token limit. Raise sampling.max_tokens.",
}


def pools(run: Sources) -> pl.DataFrame:
    """One row per cell. A trace that a rule gave up is no fault of the model's."""
    given_up, cut = pl.col("finish_reason").eq_missing(LOW_CONFIDENCE), pl.col("truncated")
    rule = pl.col("rule")
    counts = {
        "samples": pl.len(),
        "unanswered": (pl.col("answer").is_null() & ~given_up).sum(),
        "truncated": pl.when(cut.count() > 0).then(cut.sum()),
        "given_up": given_up.sum(),
        "unstated": pl.when((rule != "recorded").any()).then(rule.str.starts_with("last_").sum()),
    }
    rows = (
        cell._asdict() | run.scan("pools", cell).select(**counts).collect().row(0, named=True)
        for cell in run.cells()
    )
    shares = (pl.col(name).cast(pl.Int64) / pl.col("samples") for name in [*counts][1:])
    return frame([*rows]).with_columns(share.name.suffix("_share") for share in shares)


def warnings(row: dict[str, float | None]) -> list[str]:
    """For a row of `pools`."""
    return [
        f"{share:.0%} of {counted(row['samples'] or 0, 'sample')} {fault}"
        for name, fault in FAULTS.items()
        if (share := row[f"{name}_share"] or 0) > WARNING_SHARE
    ]


def grids(counts: pl.DataFrame, probes: pl.DataFrame) -> list[Grid]:
    """`counts` is from `pools`, and `probes` is that table."""
    names = {"Unanswered": "unanswered", "Cut off": "truncated", "Answer not stated": "unstated"}
    names |= {"Given up": "given_up"} if counts["given_up"].sum() else {}
    columns = {title: f"{{{name}:,}} ({{{name}_share:.1%}})" for title, name in names.items()}
    note = (
        "Over the whole pool. An unanswered sample abstains. Where an answer is not stated, the "
        "reply's last number, formula or phrase is taken. A dash means that it was not recorded."
    )
    tables = [Table("Samples", counts, {**CELL, "Samples": "{samples:,}", **columns}, [note])]
    if not probes.is_empty():
        columns = {
            "Probe": "{probe}",
            "Measured": "{measured:,.0f}",
            "Not measurable": "{not_measurable:,.0f}",
            "Why": "{why}",
        }
        largest = probes.filter(pl.col("n") == pl.max("n")).rename({"note": "why"})
        note = "Problems, at the largest N. What is not measurable is left out, and never scored."
        tables.append(Table("Probes", largest, {**CELL, **columns}, [note]))
    return [table.grid for table in tables]
