from importlib import import_module
from typing import TYPE_CHECKING

from faithscale.figures.style import save
from faithscale.tables.reading import read_table

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

draw = getattr(import_module(f"faithscale.{snakemake.params.module}"), snakemake.wildcards.figure)
save(draw(read_table(snakemake.input.table)), snakemake.output)
