"""Views of a graded pool."""

from pathlib import Path

import polars as pl

from faithscale.replies.records import LOW_CONFIDENCE

RIGHT = 0
"""The class of a problem's right answer."""
WARNING_SHARE = 0.1


def read_grades(path: str | Path) -> pl.DataFrame:
    """Traces without their texts."""
    return pl.scan_parquet(path, glob=False).drop("reasoning", "text").collect()


def total(column: str) -> pl.Expr:
    """A sum that is unknown if any of its terms is."""
    return pl.when(~pl.col(column).has_nulls()).then(pl.col(column).sum())


def view(pool: str | Path, first: int, n: int) -> pl.LazyFrame:
    """The traces that one N votes on."""
    traces = pl.scan_parquet(pool, glob=False)
    return traces.filter(pl.col("sample").is_between(first, first + n - 1))


def warnings(pool: str | Path) -> list[str]:
    """What a user should look at before trusting this pool's numbers, with examples."""
    traces = pl.scan_parquet(pool, glob=False).filter(
        pl.col("finish_reason").ne_missing(LOW_CONFIDENCE)
    )
    faults = {
        "were cut off at the token limit (see sampling.max_tokens)": pl.col("truncated"),
        "give no answer (see the prompts and the data set's kind)": pl.col("answer").is_null(),
    }
    messages = []
    for fault, holds in faults.items():
        count, total = traces.select(holds.sum(), pl.len()).collect().row(0)
        if count > WARNING_SHARE * total:
            ends = traces.filter(holds).select("problem_id", pl.col("text").str.tail(80)).head(2)
            examples = [f"problem {name!r} ends {end!r}" for name, end in ends.collect().rows()]
            messages.append(f"{count:,} of {total:,} samples {fault}: {'; '.join(examples)}")
    return messages
