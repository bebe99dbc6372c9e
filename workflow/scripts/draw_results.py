from typing import TYPE_CHECKING

from faithscale.figures import results
from faithscale.figures.style import save
from faithscale.tables.reading import read_table

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

draw = getattr(results, snakemake.wildcards.figure)
shown = results.Results.read(snakemake.input.table, snakemake.input.curve)
save(draw(shown, *map(read_table, snakemake.input.prices)), snakemake.output)
