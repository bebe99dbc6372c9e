"""The jobs that call a model: what each asks, and what it needs of a machine or a cluster."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from faithscale.backends.checkpoints import folder_state
from faithscale.backends.gpus import visible_gpus
from faithscale.pipeline.fingerprints import code
from faithscale.pipeline.run import Wildcards, shards
from faithscale.probes.catalogue import ROLES, module
from faithscale.probes.inquiry import Inquiry
from faithscale.prompts import TRACES, Questioning
from faithscale.study.hosted import HostedModel
from faithscale.study.local import TransformersModel, VllmModel
from faithscale.study.models import Live
from faithscale.study.settings import Study


@dataclass(frozen=True)
class ModelJobs:
    study: Study

    def names(self, *, hosted: bool) -> list[str]:
        models = self.study.live_models.items()
        return [name for name, model in models if isinstance(model, HostedModel) == hosted]

    def helpers(self, *, hosted: bool) -> list[str]:
        helpers = {role: self.study.helper(role) for role in ROLES}
        return [
            role for role, own in helpers.items() if own and isinstance(own, HostedModel) == hosted
        ]

    def model(self, wildcards: Wildcards) -> Live:
        return self.study.helper(wildcards.purpose) or self.study.live_models[wildcards.model]

    def questioning(self, wildcards: Wildcards) -> str:
        if wildcards.purpose in ROLES:
            return self._inquiry(wildcards).model_dump_json()
        asked = Questioning.all(self.study, wildcards.model, wildcards.dataset)
        return asked[wildcards.purpose].model_dump_json()

    def settings(self, wildcards: Wildcards) -> list[object]:
        """Those that shape the job's output, beyond what `questioning` holds."""
        model = self.model(wildcards)
        weights = None if isinstance(model, HostedModel) else folder_state(model.id)
        return [model.shaping_settings(), weights]

    def stopping(self, wildcards: Wildcards) -> str | None:
        stopping = self.study.stopping(wildcards.model) if wildcards.purpose == TRACES else None
        return stopping.model_dump_json() if stopping else None

    def code(self, wildcards: Wildcards) -> str:
        """Only the probes and a stopping rule reach the code that reads answers."""
        if wildcards.purpose in ROLES:
            return code("ask", "probes.asking", *map(module, self._inquiry(wildcards).probes))
        return code("ask", *["backends.rounds"] * bool(self.stopping(wildcards)))

    def shards(self, wildcards: Wildcards) -> int:
        return shards(self.model(wildcards), wildcards.purpose)

    def providers(self) -> dict[str, Callable[[Wildcards], int]]:
        """A Snakemake resource for each provider, of which a job at that provider takes one."""

        def takes(provider: str, wildcards: Wildcards) -> int:
            return int(getattr(self.model(wildcards), "provider", None) == provider)

        known = sorted(
            {m.provider for m in self.study.everyone.values() if isinstance(m, HostedModel)}
        )
        return {f"provider_{i}": partial(takes, provider) for i, provider in enumerate(known)}

    def local(self, wildcards: Wildcards) -> TransformersModel | VllmModel:
        model = self.model(wildcards)
        assert not isinstance(model, HostedModel)
        return model

    def threads(self, wildcards: Wildcards, cores: int | None) -> int:
        """On a cluster (no `cores`), those stated. Here, the job's share of the GPUs, or all."""
        model = self.local(wildcards)
        if cores is None:
            return model.job.cpus
        on_gpus = model.gpus and visible_gpus()
        return max(1, cores * model.gpus // len(on_gpus)) if on_gpus else cores

    def minutes(self, wildcards: Wildcards, attempt: int) -> int:
        return self.local(wildcards).job.minutes * 2 ** (attempt - 1)

    def _inquiry(self, wildcards: Wildcards) -> Inquiry:
        return Inquiry.of(self.study, wildcards.model, wildcards.dataset, wildcards.purpose)
