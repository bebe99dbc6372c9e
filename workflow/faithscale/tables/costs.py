"""What the replies cost, as recorded with each."""

import math

import polars as pl

from faithscale.tables.sources import Sources
from faithscale.tables.table import CELL, Table, frame

USAGE = {"prompt_tokens": "prompt tokens", "tokens": "token counts", "cost_usd": "costs"}


def table9(run: Sources) -> Table:
    rows = []
    for cell in run.cells():
        pool, early = run.read("pools", cell), run.read("early", cell)
        single = (own.select(*USAGE, replies=1) for own in (pool, early.drop_nulls("text")))
        probed = run.read("probe_usage", cell).select(*USAGE, "replies")
        replies = pl.concat([*single, probed], how="vertical_relaxed")
        sums = {name: _total(replies[name]) for name in USAGE}
        cost = sums["cost_usd"]
        unknown = [words for name, words in USAGE.items() if sums[name] is None]
        rows.append(
            {
                **cell._asdict(),
                "problems": len(early),
                "replies": _total(replies["replies"]),
                **sums,
                "cost_usd_per_100_problems": None if cost is None else 100 * cost / len(early),
                "note": f"not recorded: {', '.join(unknown)}" if unknown else None,
            }
        )
    data = frame(rows)
    footer = {"model": "Total", **{name: _total(data[name]) for name in ("replies", *USAGE)}}
    columns = {
        **CELL,
        "Replies": "{replies:,}",
        "Prompt tokens": "{prompt_tokens:,}",
        "Generated tokens": "{tokens:,}",
        "Per 100 problems": "${cost_usd_per_100_problems:,.2f}",
        "Cost": "${cost_usd:,.2f}",
    }
    note = "The whole pool and the probes' replies. Local generation is not billed."
    return Table("Table 9. Tokens and cost", data, columns, [note], footer)


def probe_costs(run: Sources) -> Table:
    columns = {
        **CELL,
        "Probe": "{probe}",
        "Asked": "{role}",
        "Replies": "{replies:,}",
        "Prompt tokens": "{prompt_tokens:,}",
        "Generated tokens": "{tokens:,}",
        "Cost": "${cost_usd:,.2f}",
    }
    note = "A reply that probes share counts once, under the first. Table 9 includes these."
    return Table("What each probe cost", run.stacked("probe_usage"), columns, [note])


def _total(values: pl.Series) -> float | None:
    if values.has_nulls():
        return None
    return int(values.sum()) if values.dtype.is_integer() else round(math.fsum(values), 10)
