GRID = "results/grids/{table}.json"
CAPTION = "../captions/result.rst"
STUDY_LAYOUT = dict(
    models=list(study.models),
    datasets=list(study.datasets),
    n=study.n,
    paths=lambda _: PATHS,
    biased=RUN.biased(),
)
AS_TABLE = dict(
    caption=CAPTION,
    category="Tables",
    labels=lambda wildcards: {"Table": heading("tables", wildcards.table)},
)
AS_FIGURE = dict(
    caption=CAPTION,
    category="Figures",
    labels=lambda wildcards: {"Figure": heading("figures", wildcards.figure)},
)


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
    """Write one table as CSV, Markdown and LaTeX, and its rows of text for the report."""
    input:
        lambda wildcards: [
            path for kind in RECIPES[wildcards.table].inputs for path in RUN.files(kind)
        ],
    output:
        report("results/tables/{table}.csv", **AS_TABLE),
        "results/tables/{table}.md",
        "results/tables/{table}.tex",
        GRID,
    log:
        "results/logs/tables/{table}.log",
    wildcard_constraints:
        table=any_of(default_tables(study)),
    localrule: True
    conda:
        ANALYSIS
    params:
        **STUDY_LAYOUT,
        seed=study.seed,
        caption=lambda wildcards: caption("tables", wildcards.table),
        margin=study.probing.margin,
        code=lambda wildcards: code("write_table", f"tables.{RECIPES[wildcards.table].module}"),
    script:
        "../scripts/write_table.py"


rule draw_stages:
    """Draw the study's own stages."""
    input:
        provenance=PATHS["provenance"],
    output:
        report("results/figures/{figure}.png", **AS_FIGURE),
        "results/figures/{figure}.pdf",
    log:
        "results/logs/figures/{figure}.log",
    wildcard_constraints:
        figure=FIGURES[0],
    localrule: True
    conda:
        ANALYSIS
    params:
        caption=lambda wildcards: caption("figures", wildcards.figure),
        code=code("draw_stages"),
    script:
        "../scripts/draw_stages.py"


rule draw_results:
    """Draw accuracy and faithfulness against N, against each other, or against cost."""
    input:
        table="results/tables/table2.csv",
        curve="results/tables/scaling.csv",
        prices=lambda wildcards: ["results/tables/recommendations.csv"]
        * (wildcards.figure == "accuracy_by_cost"),
    output:
        report("results/figures/{figure}.png", **AS_FIGURE),
        "results/figures/{figure}.pdf",
    log:
        "results/logs/figures/{figure}.log",
    wildcard_constraints:
        figure=any_of(FIGURES[1:]),
    localrule: True
    conda:
        ANALYSIS
    params:
        caption=lambda wildcards: caption("figures", wildcards.figure),
        code=code("draw_results"),
    script:
        "../scripts/draw_results.py"


rule draw_table:
    """Draw a figure of the votes or of confidence, from its table."""
    input:
        table=lambda wildcards: f"results/tables/{DRAWN_FROM[wildcards.figure]}.csv",
    output:
        report("results/figures/{figure}.png", **AS_FIGURE),
        "results/figures/{figure}.pdf",
    log:
        "results/logs/figures/{figure}.log",
    wildcard_constraints:
        figure=any_of(default_figures(study)),
    localrule: True
    conda:
        ANALYSIS
    params:
        module=lambda wildcards: figure_module(wildcards.figure),
        caption=lambda wildcards: caption("figures", wildcards.figure),
        code=lambda wildcards: code("draw_table", figure_module(wildcards.figure)),
    script:
        "../scripts/draw_table.py"
