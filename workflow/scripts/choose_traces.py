from typing import TYPE_CHECKING

from faithscale.probes.choosing import choose
from faithscale.probes.records import write_subjects
from faithscale.problems.records import ProblemSet

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

params, problems = snakemake.params, ProblemSet.read(snakemake.input.problems)
subjects = choose(snakemake.input.pool, problems, params.views, params.seed, params.cap)
write_subjects(subjects, snakemake.output[0])
