# The store is no rule's output, because Snakemake deletes outputs when a job fails or reruns.
# An object in `params` triggers no rerun; the part of the model that should is in `settings`.
JOBS = ModelJobs(study)
OWN_PURPOSES = "traces|probes|battery"
ASKING = dict(
    model=JOBS.model,
    terms=lambda _: Terms.of(study),
    settings=JOBS.settings,
    questioning=JOBS.questioning,
    shards=JOBS.shards,
    stopping=JOBS.stopping,
    code=JOBS.code,
)

for provider in JOBS.providers():
    workflow.register_resource(provider, 1)


rule ask_local_model:
    """Generate the traces or probe replies that the store lacks, for one shard of the problems."""
    input:
        unpack(PROBE_JOBS.before_asking),
        problems=PATHS["problems"],
    output:
        PATHS["keys"],
    log:
        "results/logs/replies/{model}/{dataset}/{purpose}.{shard}.log",
    wildcard_constraints:
        model=any_of(JOBS.names(hosted=False)),
        purpose=OWN_PURPOSES,
    conda:
        lambda wildcards: conda_environment(JOBS.model(wildcards).backend)
    threads: lambda wildcards: JOBS.threads(wildcards, None if on_cluster() else workflow.cores)
    resources:
        gpu=lambda wildcards: JOBS.local(wildcards).gpus or None,
        nodes=1,
        tasks_per_gpu=0,  # the Slurm plugin's default would bind the one task to one GPU
        mem_mb=lambda wildcards: 1000 * JOBS.local(wildcards).job.memory_gb,
        runtime=JOBS.minutes,
    params:
        **ASKING,
    script:
        "../scripts/ask.py"


rule ask_hosted_model:
    """Call a provider for the traces or probe replies that the store lacks."""
    input:
        unpack(PROBE_JOBS.before_asking),
        problems=PATHS["problems"],
    output:
        PATHS["keys"],
    log:
        "results/logs/replies/{model}/{dataset}/{purpose}.{shard}.log",
    wildcard_constraints:
        model=any_of(JOBS.names(hosted=True)),
        purpose=OWN_PURPOSES,
    retries: 0  # it retries its own calls, and a refusal would come again
    localrule: True
    conda:
        conda_environment("api")
    threads: 0  # waiting on the network holds no core
    resources:
        **JOBS.providers(),
    params:
        **ASKING,
    script:
        "../scripts/ask.py"


# A judge or a rewriter has its own backend, whatever that of the model whose chains it reads.
use rule ask_local_model as ask_local_helper with:
    wildcard_constraints:
        model=any_of(study.live_models),
        purpose=any_of(JOBS.helpers(hosted=False)),


use rule ask_hosted_model as ask_hosted_helper with:
    wildcard_constraints:
        model=any_of(study.live_models),
        purpose=any_of(JOBS.helpers(hosted=True)),
