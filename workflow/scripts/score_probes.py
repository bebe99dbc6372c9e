from typing import TYPE_CHECKING

from faithscale.layout import STORE
from faithscale.pipeline.job import one_line_errors
from faithscale.probes.cell import probe_cell, run_battery
from faithscale.probes.inquiry import Inquiry
from faithscale.probes.scoring import Findings
from faithscale.replies.store import Store

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with one_line_errors(snakemake.log[0]):
    params, inputs, found = snakemake.params, dict(snakemake.input.items()), Findings()
    if params.inquiry:
        found = run_battery(inputs, Inquiry.model_validate_json(params.inquiry), Store(STORE))
    results = probe_cell(inputs, found, params.caps, params.views, params.seed, params.unasked)
    for name, frame in results.items():
        frame.write_parquet(snakemake.output[name])
