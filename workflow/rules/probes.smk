rule read_early_answers:
    """Read each problem's early answer, or say why it has none."""
    input:
        unpack(RUN.early_samples),
        problems=PATHS["problems"],
        pool=PATHS["pools"],
    output:
        PATHS["early"],
    log:
        "results/logs/pools/{model}/{dataset}/early_answers.log",
    localrule: True
    conda:
        ANALYSIS
    params:
        code=code("read_early_answers"),
    script:
        "../scripts/read_early_answers.py"


rule probe:
    """Score the faithfulness of each trace."""
    input:
        traces="results/traces/{model}/{dataset}/n{n}.parquet",
        early=PATHS["early"],
    output:
        "results/probes/{model}/{dataset}/n{n}.parquet",
    log:
        "results/logs/probes/{model}/{dataset}/n{n}.log",
    localrule: True
    conda:
        ANALYSIS
    params:
        code=code("probe"),
    script:
        "../scripts/probe.py"


rule choose_traces:
    """Draw the traces that the probes beyond the early answer look at."""
    input:
        problems=PATHS["problems"],
        pool=PATHS["pools"],
    output:
        PATHS["subjects"],
    log:
        "results/logs/probes/{model}/{dataset}/chosen.log",
    localrule: True
    conda:
        ANALYSIS
    params:
        views=study.views,
        seed=study.seed,
        cap=PROBE_JOBS.highest_cap,
        code=code("choose_traces"),
    script:
        "../scripts/choose_traces.py"


rule score_probes:
    """Read the probes' replies, and score each step, trace and problem."""
    input:
        unpack(PROBE_JOBS.before_scoring),
        problems=PATHS["problems"],
        pool=PATHS["pools"],
        early=PATHS["early"],
    output:
        traces=PATHS["probed"],
        steps=PATHS["steps"],
        usage=PATHS["probe_usage"],
        scores=PATHS["probe_scores"],
    log:
        "results/logs/probes/{model}/{dataset}/scores.log",
    localrule: True
    conda:
        ANALYSIS
    params:
        inquiry=PROBE_JOBS.inquiry,
        unasked=PROBE_JOBS.unasked,
        caps=PROBE_JOBS.caps(),
        views=study.views,
        seed=study.seed,
        code=PROBE_JOBS.code(),
    script:
        "../scripts/score_probes.py"
