"""What a run was made from."""

import platform
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from itertools import product
from typing import Any

from faithscale.problems import registry
from faithscale.problems.records import ProblemSet
from faithscale.prompts import Questioning
from faithscale.replies.keys import ReplyKeys
from faithscale.study.recorded import RecordedModel
from faithscale.study.settings import Study
from faithscale.userfiles import sha256

PACKAGES = (
    *("faithscale", "snakemake", "numpy", "polars", "scipy", "pingouin", "sympy"),
    *("torch", "transformers", "vllm", "litellm"),
)


def provenance(study: Study, problems: str, keys: Mapping[str, str]) -> dict[str, Any]:
    """`problems` is the pattern of their files. `keys` has a file of reply keys per live model."""
    datasets, models = {}, {}
    requests: dict[str, dict[str, Any]] = {}
    for name, dataset in study.datasets.items():
        drawn = ProblemSet.read(problems.format(dataset=name))
        entry = registry.entries().get(dataset.source or "")
        datasets[name] = {
            "origin": drawn.origin,
            "sha256": drawn.sha256,
            "problems": len(drawn.problems),
            **({"licence": entry.licence, "credit": entry.credit} if entry else {}),
        }
    for name, model in study.models.items():
        models[name] = ReplyKeys.read([keys[name]]).model if name in keys else {}
        if isinstance(model, RecordedModel):
            models[name]["sha256"] = {d: sha256(model.file(d)) for d in study.datasets}
    for name, alias in product(study.live_models, study.datasets):
        asked = Questioning.all(study, name, alias)
        requests.setdefault(name, {})[alias] = {key: q.model_dump() for key, q in asked.items()}
    # A model's unset sampling keys are the study's, not the defaults that a full dump would show.
    stated = {n: m.model_dump(mode="json", exclude_unset=True) for n, m in study.models.items()}
    return {
        "study": study.model_dump(mode="json") | {"models": stated},
        "caps": {name: study.probing.caps(name).model_dump() for name in study.battery},
        "versions": versions(),
        "models": models,
        "datasets": datasets,
        "requests": requests,
    }


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in PACKAGES:
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found
