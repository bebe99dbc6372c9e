import os
import time
from pathlib import Path

from faithscale.layout import STUDY_FILE
from faithscale.money.prices import Terms
from faithscale.pipeline.fingerprints import assets, code
from faithscale.pipeline.job import one_line_errors, repeat_errors
from faithscale.pipeline.locks import clear_stale_locks
from faithscale.pipeline.model_jobs import ModelJobs
from faithscale.pipeline.probe_jobs import ProbeJobs
from faithscale.pipeline.run import PATHS, Run, any_of, conda_environment
from faithscale.report.captions import caption, heading
from faithscale.tables.catalogue import (
    DRAWN_FROM,
    RECIPES,
    default_figures,
    default_tables,
    figure_module,
)

# No `configfile:` here, because Snakemake would merge that file into the one of --configfile.
with one_line_errors():
    if workflow.modifier.is_main_snakefile():
        RUN = Run.load(
            workflow.overwrite_configfiles or [STUDY_FILE], workflow.config_settings.config
        )
        if workflow.is_main_process:
            clear_stale_locks()
    else:
        RUN = Run.load([], config)

if workflow.remote_exec:  # the submit host has downloaded what a compute node needs
    os.environ.setdefault("HF_HUB_OFFLINE", "1")

study = RUN.study
PROBE_JOBS = ProbeJobs(RUN)
on_cluster = lambda: workflow.remote_exec or workflow.non_local_exec
ANALYSIS = conda_environment("analysis")
FIGURES = ["figure1", "figure2", "figure3", "figure4", "accuracy_by_cost"]
REPORT = "results/report.html"
TARGETS = [
    REPORT,
    *expand("results/tables/{table}.csv", table=default_tables(study)),
    *expand("results/figures/{figure}.png", figure=FIGURES + default_figures(study)),
]
MAIN_TABLE = Path("results/tables/table2.md")
STARTED = time.time()


wildcard_constraints:
    model=any_of(study.models),
    dataset=any_of(study.datasets),
    n=any_of(study.all_n),
    shard=r"\d+",


include: "rules/problems.smk"
include: "rules/replies.smk"
include: "rules/traces.smk"
include: "rules/probes.smk"
include: "rules/votes.smk"
include: "rules/stats.smk"
include: "rules/summaries.smk"
include: "rules/report.smk"


onstart:
    from faithscale.pipeline.preflight import check_inputs, download_models

    with one_line_errors():
        check_inputs(study, RUN.origin)
        if on_cluster():
            download_models(study)


onerror:
    repeat_errors(since=STARTED)


onsuccess:
    if MAIN_TABLE.exists() and MAIN_TABLE.stat().st_mtime >= STARTED:
        print(f"\n{MAIN_TABLE.read_text(encoding='utf-8')}")
        print(
            f"This table is in {MAIN_TABLE.with_suffix('.csv').absolute()} (also .md and .tex).\n"
        )
