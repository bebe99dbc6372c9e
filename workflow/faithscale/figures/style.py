"""The look that all figures share."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

# Okabe and Ito's colours without the yellow, then five of Paul Tol's muted ones.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"),
    *("#332288", "#882255", "#999933", "#44AA99", "#888888"),
)
MARKERS = "osD^vPX"


def look(models: Sequence[str], model: str) -> dict[str, Any]:
    index = models.index(model)
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def panels(
    datasets: Sequence[str], rows: int = 1, *, abreast: bool = False
) -> tuple[Figure, dict[str, list[Axes]]]:
    """`rows` panels for each data set, three data sets across; or, `abreast`, a row for each."""
    across = rows if abreast else min(3, len(datasets))
    down = len(datasets) if abreast else rows * -(-len(datasets) // across)
    figure = Figure(figsize=(1 + 4.4 * across, 0.8 + 3.1 * down), layout="constrained")
    grid = figure.add_gridspec(down, across)
    by_dataset = {}
    for index, dataset in enumerate(datasets):
        top, column = rows * (index // across), index % across
        places = [(index, i) if abreast else (top + i, column) for i in range(rows)]
        by_dataset[dataset] = [figure.add_subplot(grid[place]) for place in places]
        by_dataset[dataset][0].set_title(dataset)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    return figure, by_dataset


def add_legend(
    figure: Figure, models: Sequence[str], title: str, among: Sequence[str] = ()
) -> None:
    """Below the panels. The figure grows to hold it. `among` has all that have a look."""
    width, height = figure.get_size_inches()
    across = max(1, int(width / (0.7 + 0.075 * max(map(len, models), default=0))))
    figure.set_size_inches(width, height + 0.2 * (len(models) // across))
    handles = [Line2D([], [], label=model, **look(among or models, model)) for model in models]
    options: dict[str, Any] = {
        "ncols": across,
        "frameon": False,
        "fontsize": 9,
        "title_fontsize": 8,
    }
    figure.legend(handles=handles, loc="outside lower center", title=title, **options)


def say_if_empty(axes: Axes, text: str = "Not measurable: see Table 2") -> None:
    if not axes.has_data():
        axes.text(0.5, 0.5, text, ha="center", transform=axes.transAxes)


def save(figure: Figure, paths: Iterable[str]) -> None:
    for path in map(Path, paths):
        undated = {"CreationDate": None} if path.suffix == ".pdf" else None
        figure.savefig(path, dpi=200, metadata=undated)
