"""The study as the rules see it: its files, and the settings that each job depends on."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, Protocol, Self

from faithscale.errors import StudyError
from faithscale.layout import ROOT, STUDY_FILE
from faithscale.probes.catalogue import EARLY_ANSWER
from faithscale.problems import registry
from faithscale.prompts import PROBES, TRACES, Questioning
from faithscale.seeds import bootstrap_seed
from faithscale.study.loading import read_settings, validate
from faithscale.study.local import LocalModel
from faithscale.study.models import Live
from faithscale.study.recorded import RecordedModel
from faithscale.study.settings import Study
from faithscale.study.voting import Ballot
from faithscale.votes.catalogue import BIASED

PATHS = {
    "problems": "results/problems/{dataset}.json",
    "keys": "results/replies/{model}/{dataset}/{purpose}.{shard}.json",
    "pools": "results/pools/{model}/{dataset}/traces.parquet",
    "early": "results/pools/{model}/{dataset}/early_answers.parquet",
    "subjects": "results/probes/{model}/{dataset}/chosen.jsonl",
    "probed": "results/probes/{model}/{dataset}/traces.parquet",
    "steps": "results/probes/{model}/{dataset}/steps.parquet",
    "probe_scores": "results/probes/{model}/{dataset}/problems.parquet",
    "probe_usage": "results/probes/{model}/{dataset}/usage.parquet",
    "chances": "results/pools/{model}/{dataset}/chances.parquet",
    "scores": "results/scores/{model}/{dataset}/n{n}.parquet",
    "stats": "results/stats/{model}/{dataset}/n{n}.parquet",
    "curves": "results/curves/{model}/{dataset}.parquet",
    "signals": "results/pools/{model}/{dataset}/signals.parquet",
    "vote_scores": "results/comparisons/{model}/{dataset}/problems.parquet",
    "comparisons": "results/comparisons/{model}/{dataset}/means.parquet",
    "duels": "results/comparisons/{model}/{dataset}/duels.parquet",
    "provenance": "results/provenance.json",
}


class Wildcards(Protocol):
    model: str
    dataset: str
    purpose: str
    shard: str


@dataclass(frozen=True)
class Run:
    study: Study
    origin: str

    @classmethod
    def load(cls, files: Sequence[Path], overrides: Mapping[str, Any]) -> Self:
        """From study files, each of which overrides the one before, and then `overrides`."""
        settings: dict[str, Any] = {}
        for layer in (*map(read_settings, files), overrides):
            settings = _merged(settings, layer)
        names = [*map(str, files), *["config"] * bool(overrides)]
        origin = " + ".join(names) or str(STUDY_FILE)
        run = cls(validate(settings, origin), origin)
        for path in run.user_files():
            if not path.is_file():
                raise StudyError(f"{origin}: no such file: {path} (looked for {path.absolute()})")
        return run

    def user_files(self) -> list[Path]:
        recorded = [m for m in self.study.models.values() if isinstance(m, RecordedModel)]
        files = [dataset.file for dataset in self.study.datasets.values() if dataset.file]
        return files + [model.file(name) for model, name in product(recorded, self.study.datasets)]

    def files(self, kind: str) -> list[str]:
        """Every file of one kind in `PATHS`."""
        cells = product(self.study.models, self.study.datasets, self.study.all_n)
        return list({PATHS[kind].format(model=m, dataset=d, n=n): None for m, d, n in cells})

    def problem_file(self, wildcards: Wildcards) -> list[Path]:
        file = self.study.datasets[wildcards.dataset].file
        return [file] if file else []

    def problem_settings(self, wildcards: Wildcards) -> list[Any]:
        dataset = self.study.datasets[wildcards.dataset]
        entry = registry.entries().get(dataset.source or "")
        return [dataset.model_dump_json(exclude={"prompts"}), entry and entry.model_dump_json()]

    def key_files(self, model: str, dataset: str, purpose: str) -> list[str]:
        """The outputs of the jobs that ask a model for traces, or for the probes' replies."""
        live = self.study.live_models.get(model)
        if not live or purpose not in Questioning.purposes(self.study, model):
            return []
        names = {"model": model, "dataset": dataset, "purpose": purpose}
        return [PATHS["keys"].format(**names, shard=i) for i in range(shards(live, purpose))]

    def one_key_file_each(self) -> dict[str, str]:
        """By model: any of its key files says which weights it used."""
        dataset = next(iter(self.study.datasets))
        return {
            model: self.key_files(model, dataset, purposes[0])[0]
            for model in self.study.live_models
            if (purposes := Questioning.purposes(self.study, model))
        }

    def samples(self, wildcards: Wildcards) -> dict[str, Any]:
        """Where a cell's samples come from: the keys of stored replies, or a recorded file."""
        return self._replies(wildcards, TRACES)

    def early_samples(self, wildcards: Wildcards) -> dict[str, Any]:
        return self._replies(wildcards, PROBES) if EARLY_ANSWER in self.study.probes else {}

    def _replies(self, wildcards: Wildcards, purpose: str) -> dict[str, Any]:
        if stored := self.key_files(wildcards.model, wildcards.dataset, purpose):
            return {"stored": stored}
        model = self.study.models[wildcards.model]
        assert isinstance(model, RecordedModel)
        return {"recorded": str(model.file(wildcards.dataset))}

    def ballot(self, wildcards: Wildcards) -> Ballot:
        study, rule = self.study, self.study.stopping_rules.get(wildcards.model)
        votes = list(dict.fromkeys([*study.votes, *filter(None, [rule])]))
        budgets = sorted({*study.n, *study.voting.budgets})
        voting = study.voting.shaping(votes, wildcards.model)
        return Ballot(
            votes=votes,
            budgets=[n for n in budgets if not rule or n <= study.pool_size],
            voting=voting.model_copy(update={"orderings": study.voting.orderings}),
            sampled_by=rule,
        )

    def signals(self, wildcards: Wildcards) -> dict[str, str]:
        """No token is read for rules that need none."""
        path = PATHS["signals"].format(model=wildcards.model, dataset=wildcards.dataset)
        return {"signals": path} if self.ballot(wildcards).reads_tokens else {}

    def biased(self) -> dict[str, str]:
        return {name: BIASED.format(rule) for name, rule in self.study.stopping_rules.items()}

    def cell_seed(self, wildcards: Wildcards) -> int:
        return bootstrap_seed(self.study.seed, wildcards.dataset)


def shards(model: Live, purpose: str) -> int:
    """An early answer is a few tokens, so one job asks for them all."""
    return model.shards if isinstance(model, LocalModel) and purpose != PROBES else 1


def conda_environment(name: str) -> Path:
    """The study folder's own, which a site may have edited, or else the package's."""
    own = Path("envs", f"{name}.yaml")
    return own.absolute() if own.exists() else ROOT / own


def any_of(names: Iterable[object]) -> str:
    """A wildcard constraint."""
    return "|".join(re.escape(str(name)) for name in names) or "(?!)"


def _merged(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in over.items():
        both = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
        merged[key] = _merged(merged[key], value) if both else value
    return merged
