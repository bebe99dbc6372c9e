from importlib import import_module
from typing import TYPE_CHECKING

from faithscale.backends.asking import Wanted, ask
from faithscale.backends.selection import open_backend
from faithscale.layout import STORE
from faithscale.pipeline.job import one_line_errors, use_own_packages_only
from faithscale.problems.records import ProblemSet
from faithscale.prompts import PROBES, TRACES, Questioning
from faithscale.replies.store import Store
from faithscale.study.voting import Stopping

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

use_own_packages_only()
if __name__ == "__main__":  # vLLM's workers import this file again
    with one_line_errors(snakemake.log[0]):
        params, job, store = snakemake.params, snakemake.wildcards, Store(STORE)
        drawn = ProblemSet.read(snakemake.input.problems)
        problems = drawn.problems
        first, last = (len(problems) * (int(job.shard) + i) // params.shards for i in (0, 1))
        backend = open_backend(params.model, store, params.terms)
        label = f"{job.model} on {job.dataset}, {job.purpose}"
        # ModelJobs.code says why two modules are imported by name.
        if job.purpose not in (TRACES, PROBES):
            asking, inputs = (
                import_module("faithscale.probes.asking"),
                dict(snakemake.input.items()),
            )
            output = asking.ask_probes(
                backend, store, inputs, params.questioning, job.purpose, (first, last), label
            )
        else:
            questioning = Questioning.model_validate_json(params.questioning)
            requests = questioning.requests(problems[first:last])
            wanted = Wanted(backend, store, requests, questioning.samples)
            if params.stopping:
                stopping = Stopping.model_validate_json(params.stopping)
                rounds = import_module("faithscale.backends.rounds")
                output = rounds.ask_in_rounds(wanted, drawn, stopping, label, params.model)
            else:
                output = ask(wanted, label, params.model if job.purpose == TRACES else None)
        output.write(snakemake.output[0])
