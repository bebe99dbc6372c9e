"""A tidy table, laid out as panels for each model and data set."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from faithscale.figures.style import panels

TEXT = ("model", "dataset", "note", "vote", "rival", "setting", "signal", "direction", "beta")


def read_table(path: str) -> pl.DataFrame:
    """Numbers become floats. The columns of `TEXT` stay text, even if empty or named like one."""
    text = pl.read_csv(path, infer_schema=False, glob=False)
    numbers = (own.cast(pl.Float64, strict=False) for own in text.drop(TEXT, strict=False))
    return text.with_columns(n for n in numbers if n.null_count() == text[n.name].null_count())


def by_cell(
    table: pl.DataFrame, needs: Sequence[str], draw: Callable[..., None], count: int = 1
) -> Figure:
    """`draw` gets a cell's rows that have the `needs`, and `count` panels. Or they say why not."""
    cells = table.partition_by("model", "dataset", as_dict=True)
    titled = {" on ".join(map(str, cell)): rows for cell, rows in cells.items()}
    figure, by_title = panels([*titled], count, abreast=count > 1)
    for title, rows in titled.items():
        if len(usable := rows.drop_nulls(needs)):
            draw(usable, *by_title[title])
            continue
        reason = textwrap.fill(f"Not measurable: {rows['note'].drop_nulls().first()!s}", 40)
        by_title[title][0].text(0.5, 0.5, reason, ha="center", va="center", parse_math=False)
        for axes in by_title[title]:
            axes.set_axis_off()
    return figure


def series(rows: pl.DataFrame, key: str) -> Iterator[tuple[str, pl.DataFrame]]:
    return ((str(name), own) for (name,), own in rows.group_by(key, maintain_order=True))


def errors(rows: pl.DataFrame, score: str) -> Any:
    own = rows.select(
        pl.col(score) - pl.col(f"{score}_low"), pl.col(f"{score}_high") - pl.col(score)
    )
    return np.abs(own.to_numpy().T)


def banded(axes: Axes, x: pl.Series, rows: pl.DataFrame, score: str, **style: Any) -> None:
    """A line with its 95% interval."""
    value, low, high = (rows[score + end].to_numpy() for end in ("", "_low", "_high"))
    axes.plot(x, value, ms=4, **style)
    axes.fill_between(x, low, high, color=style["color"], alpha=0.12, linewidth=0)
