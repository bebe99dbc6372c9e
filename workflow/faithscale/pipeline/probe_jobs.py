"""The jobs of the probes beyond the early answer: which there are, and what each waits for."""

from dataclasses import dataclass
from typing import Any

from faithscale.pipeline.fingerprints import code
from faithscale.pipeline.run import PATHS, Run, Wildcards, shards
from faithscale.probes.catalogue import DIRECT, ROLES, module
from faithscale.probes.inquiry import Inquiry, cast, jobs
from faithscale.prompts import PROBES

NOT_LIVE = "recorded samples cannot be asked anything; see probes_from"


@dataclass(frozen=True, eq=False)
class ProbeJobs:
    run: Run

    def doors(self, wildcards: Wildcards) -> dict[str, list[str]]:
        """By purpose, the outputs of a cell's jobs, in the order in which they run."""
        study, cell = self.run.study, {"model": wildcards.model, "dataset": wildcards.dataset}
        players = cast(study, wildcards.model)
        return {
            job: [PATHS["keys"].format(**cell, purpose=job, shard=i) for i in range(count)]
            for role, job in jobs(study, wildcards.model).items()
            if role == job and (count := shards(players[job], job))
        }

    def before_asking(self, wildcards: Wildcards) -> dict[str, Any]:
        if wildcards.purpose not in ROLES:
            return {}
        earlier = ROLES[: ROLES.index(wildcards.purpose)]
        doors = {job: paths for job, paths in self.doors(wildcards).items() if job in earlier}
        # `direct` shares the early answer's request, which two jobs at once would both pay for.
        shared = self._early_keys(wildcards) if DIRECT in self.run.study.probes else []
        return {**doors, "subjects": self._subjects(wildcards), "early": shared}

    def before_scoring(self, wildcards: Wildcards) -> dict[str, Any]:
        if not (doors := self.doors(wildcards)):
            return {}
        paid = self._early_keys(wildcards)
        return {**doors, "subjects": self._subjects(wildcards), "paid": paid}

    def inquiry(self, wildcards: Wildcards) -> str | None:
        if not cast(self.run.study, wildcards.model):
            return None
        return Inquiry.of(self.run.study, wildcards.model, wildcards.dataset).model_dump_json()

    def unasked(self, wildcards: Wildcards) -> str | None:
        if wildcards.model not in self.run.study.live_models:
            return NOT_LIVE
        return self.run.biased().get(wildcards.model)

    def caps(self) -> dict[str, int | None]:
        study = self.run.study
        return {name: study.probing.caps(name).traces for name in study.probes}

    def highest_cap(self, wildcards: Wildcards) -> int | None:
        return Inquiry.of(self.run.study, wildcards.model, wildcards.dataset).highest_cap

    def code(self) -> str:
        return code("score_probes", *map(module, self.run.study.battery))

    def _early_keys(self, wildcards: Wildcards) -> list[str]:
        return self.run.key_files(wildcards.model, wildcards.dataset, PROBES)

    def _subjects(self, wildcards: Wildcards) -> str:
        return PATHS["subjects"].format(model=wildcards.model, dataset=wildcards.dataset)
