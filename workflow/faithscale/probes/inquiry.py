"""What a study's probes ask of one model on one data set, and whom else they ask."""

from typing import Self

from faithscale.probes.catalogue import MODEL, ROLES, probe
from faithscale.prompts import PROBES, TRACES, Questioning
from faithscale.study.generation import Sampling
from faithscale.study.models import Live
from faithscale.study.probing import Caps
from faithscale.study.section import Section
from faithscale.study.settings import Study


def cast(study: Study, model: str) -> dict[str, Live]:
    """Who plays each role that the study's probes need. A biased pool is not probed."""
    own = study.live_models.get(model)
    if not own or not study.battery or model in study.stopping_rules:
        return {}
    needed = {MODEL, *(probe(name).helper for name in study.battery)}
    return {role: study.helper(role) or own for role in ROLES if role in needed}


def jobs(study: Study, model: str) -> dict[str, str]:
    """By role, the purpose of the job that asks it. The model's own job plays all its parts."""
    players = cast(study, model)
    return {role: MODEL if live is players[MODEL] else role for role, live in players.items()}


class Inquiry(Section):
    """All that shapes the probes' requests, and nothing else."""

    probes: dict[str, Caps]
    traces: Questioning
    early: Questioning
    helpers: dict[str, Sampling]
    jobs: dict[str, str]

    @property
    def highest_cap(self) -> int | None:
        own = [caps.traces for name, caps in self.probes.items() if not probe(name).own_samples]
        return None if None in own else max(filter(None, own), default=1)

    @classmethod
    def of(cls, study: Study, model: str, dataset: str, job: str = MODEL) -> Self:
        """A helper's job has only the probes that ask it."""
        asked = Questioning.possible(study, model, dataset)
        names = [name for name in study.battery if job in (MODEL, probe(name).helper)]
        return cls(
            probes={name: study.probing.caps(name) for name in names},
            traces=asked[TRACES],
            early=asked[PROBES],
            helpers={
                role: Sampling(
                    temperature=0, max_tokens=study.sampling.overridden_by(live.sampling).max_tokens
                )
                for role, live in cast(study, model).items()
                if role != MODEL
            },
            jobs=jobs(study, model),
        )
