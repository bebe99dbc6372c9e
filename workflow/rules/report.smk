REPORTED = ("provenance", "problems", "pools", "early", "signals", "vote_scores", "probed", "steps")

if workflow.modifier.is_main_snakefile():

    report: "../captions/workflow.rst"


rule write_report:
    """Put the recommendations, figures, tables and a trace browser into one offline file."""
    input:
        [RUN.files(kind) for kind in REPORTED],
        tables=expand("results/tables/{table}.csv", table=default_tables(study)),
        grids=expand(GRID, table=default_tables(study)),
        figures=expand("results/figures/{figure}.png", figure=FIGURES + default_figures(study)),
    output:
        report(
            REPORT,
            caption=CAPTION,
            category="Recommendations",
            labels={"Report": "Which N should I use?"},
        ),
    log:
        "results/logs/report.log",
    localrule: True
    conda:
        ANALYSIS
    params:
        **STUDY_LAYOUT,
        views=study.views,
        caption="The vote and N to use, with the curves, tables, methods and traces behind them.",
        code=code("write_report"),
        assets=assets("report"),
    script:
        "../scripts/write_report.py"
