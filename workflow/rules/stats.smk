rule summarise:
    """Score each problem, and give the means with their intervals."""
    input:
        traces="results/traces/{model}/{dataset}/n{n}.parquet",
        probes="results/probes/{model}/{dataset}/n{n}.parquet",
        votes="results/votes/{model}/{dataset}/n{n}.parquet",
    output:
        scores=PATHS["scores"],
        stats=PATHS["stats"],
    log:
        "results/logs/stats/{model}/{dataset}/n{n}.log",
    localrule: True
    conda:
        ANALYSIS
    params:
        seed=RUN.cell_seed,
        code=code("summarise"),
    script:
        "../scripts/summarise.py"


rule exact_curve:
    """Average the majority vote over all subsets of the pool, for every N."""
    input:
        pool=PATHS["pools"],
        early=PATHS["early"],
    output:
        curve=PATHS["curves"],
        chances=PATHS["chances"],
    log:
        "results/logs/curves/{model}/{dataset}.log",
    localrule: True
    conda:
        ANALYSIS
    params:
        seed=RUN.cell_seed,
        code=code("exact_curve"),
    script:
        "../scripts/exact_curve.py"
