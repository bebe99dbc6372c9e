"""Draw a data set's problems from its source."""

import hashlib
from pathlib import Path

import msgspec

from faithscale.errors import StudyError
from faithscale.problems import downloads, hub, registry, word_problems
from faithscale.problems.files import read_problems
from faithscale.problems.records import ProblemSet, subset
from faithscale.study.datasets import Dataset
from faithscale.userfiles import sha256


def draw_problems(dataset: Dataset, seed: int) -> ProblemSet:
    """`dataset` has been through `registry.resolve`."""
    if dataset.source == word_problems.NAME:
        assert dataset.size
        assert dataset.steps
        problems = word_problems.generate(dataset.size, dataset.steps, seed)
        checksum = hashlib.sha256(msgspec.json.encode(problems))
        return ProblemSet(dataset.kind, word_problems.NAME, checksum.hexdigest(), problems)

    origin, paths = _files(dataset)
    problems = read_problems(paths, dataset, seed, registry.layouts_of_copies(dataset))
    if dataset.size and dataset.size > len(problems):
        raise StudyError(
            f"{origin}: 'size' is {dataset.size}, but it holds {len(problems)} problems"
        )
    drawn = subset(problems, dataset.size, seed) if dataset.size else problems
    return ProblemSet(dataset.kind, origin, " ".join(map(sha256, paths)), drawn)


def _files(dataset: Dataset) -> tuple[str, list[Path]]:
    if file := dataset.file:
        return str(file), [file]
    files = (
        hub.files_of(dataset.hub) if dataset.hub else registry.entries()[str(dataset.source)].files
    )
    return " ".join(file.address for file in files), list(map(downloads.fetch, files))
