rule record_provenance:
    """Record the resolved study, versions, model revisions and data checksums."""
    input:
        RUN.files("problems"),
        RUN.one_key_file_each().values(),
        RUN.user_files(),
    output:
        PATHS["provenance"],
    log:
        "results/logs/provenance.log",
    localrule: True
    conda:
        ANALYSIS
    params:
        study=lambda _: study,
        settings=lambda _: study.model_dump_json(exclude_unset=True),
        problems=lambda _: PATHS["problems"],
        key_files=lambda _: RUN.one_key_file_each(),
        code=code("record_provenance"),
    script:
        "../scripts/record_provenance.py"


rule write_table:
    """Write one table as CSV, Markdown and LaTeX."""
    input:
        lambda wildcards: [
            path for kind in RECIPES[wildcards.table].inputs for path in RUN.files(kind)
        ],
    output:
        multiext("results/tables/{table}", ".csv", ".md", ".tex"),
    log:
        "results/logs/tables/{table}.log",
    wildcard_constraints:
        table=any_of(default_tables(study)),
    localrule: True
    conda:
        ANALYSIS
    params:
        models=list(study.models),
        datasets=list(study.datasets),
        n=study.n,
        paths=lambda _: PATHS,
        seed=study.seed,
        biased=RUN.biased(),
        margin=study.probing.margin,
        code=lambda wildcards: code("write_table", f"tables.{RECIPES[wildcards.table].module}"),
    script:
        "../scripts/write_table.py"


rule draw_stages:
    """Draw the study's own stages."""
    input:
        provenance=PATHS["provenance"],
    output:
        multiext("results/figures/figure1", ".png", ".pdf"),
    log:
        "results/logs/figures/figure1.log",
    localrule: True
    conda:
        ANALYSIS
    params:
        code=code("draw_stages"),
    script:
        "../scripts/draw_stages.py"


rule draw_results:
    """Draw accuracy and faithfulness against N, or against each other."""
    input:
        table="results/tables/table2.csv",
        curve="results/tables/scaling.csv",
    output:
        multiext("results/figures/{figure}", ".png", ".pdf"),
    log:
        "results/logs/figures/{figure}.log",
    wildcard_constraints:
        figure=any_of(FIGURES[1:]),
    localrule: True
    conda:
        ANALYSIS
    params:
        code=code("draw_results"),
    script:
        "../scripts/draw_results.py"


rule draw_table:
    """Draw a figure of the votes or of confidence, from its table."""
    input:
        table=lambda wildcards: f"results/tables/{DRAWN_FROM[wildcards.figure]}.csv",
    output:
        multiext("results/figures/{figure}", ".png", ".pdf"),
    log:
        "results/logs/figures/{figure}.log",
    wildcard_constraints:
        figure=any_of(default_figures(study)),
    localrule: True
    conda:
        ANALYSIS
    params:
        module=lambda wildcards: figure_module(wildcards.figure),
        code=lambda wildcards: code("draw_table", figure_module(wildcards.figure)),
    script:
        "../scripts/draw_table.py"
