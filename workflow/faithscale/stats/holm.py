"""Holm's correction. The libraries that have it take a second to import, in a dozen jobs."""

import numpy as np
import polars as pl


def holm(p_values: list[float | None]) -> list[float | None]:
    """Tests that could not be made do not count."""
    made = np.array([p for p in p_values if p is not None])
    order = made.argsort()
    made[order] = np.maximum.accumulate(made[order] * np.arange(len(made), 0, -1)).clip(max=1)
    adjusted = iter(made.tolist())
    return [None if p is None else next(adjusted) for p in p_values]


def with_holm(data: pl.DataFrame, *tests: str) -> pl.DataFrame:
    """Beside each of these columns of p-values, the same after Holm's correction over it."""
    for test in tests:
        adjusted = pl.Series(f"{test}_holm", holm(data[test].to_list()), pl.Float64)
        data = data.clone().insert_column(data.get_column_index(test) + 1, adjusted)
    return data
