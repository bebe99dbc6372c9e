from typing import TYPE_CHECKING

import polars as pl

from faithscale.stats.curve import scaling_curve
from faithscale.traces.pool import read_grades

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

pool, early = read_grades(snakemake.input.pool), pl.read_parquet(snakemake.input.early)
curve, chances = scaling_curve(pool, early, snakemake.params.seed)
curve.write_parquet(snakemake.output.curve)
chances.write_parquet(snakemake.output.chances)
