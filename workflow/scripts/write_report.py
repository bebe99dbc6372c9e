from pathlib import Path
from typing import TYPE_CHECKING

from faithscale.report.browser import Browser
from faithscale.report.page import Parts, write_report
from faithscale.tables.sources import Sources

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

params = snakemake.params
run = Sources(params.models, params.datasets, params.n, params.paths, biased=params.biased)
parts = Parts(
    *({Path(path).stem: path for path in snakemake.input[kind]} for kind in Parts._fields)
)
write_report(run, parts, Browser(run, params.views), Path(snakemake.output[0]))
