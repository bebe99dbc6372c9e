from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from faithscale.tables.catalogue import RECIPES
from faithscale.tables.sources import Sources

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

name, params = snakemake.wildcards.table, snakemake.params
make = getattr(import_module(f"faithscale.tables.{RECIPES[name].module}"), name)
run = Sources(
    params.models,
    params.datasets,
    params.n,
    params.paths,
    params.seed,
    params.biased,
    params.margin,
)
table, (*forms, grid) = make(run), map(Path, snakemake.output)
table.write(*forms)
table.grid.write(grid)
