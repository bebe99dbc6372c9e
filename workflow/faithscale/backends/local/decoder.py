"""What the batch asks of a model, and the form of it that every architecture allows."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Protocol

import torch
from torch import Tensor
from transformers import PreTrainedModel

from faithscale.backends.local.families import Branch
from faithscale.backends.local.reader import LibraryReader, Reader, follow, read_to, resumes


class Rows(Protocol):
    """The model's memory of the traces that started together from one prompt or stem."""

    count: int

    def keep(self, rows: Sequence[int]) -> None:
        """Go on with these rows alone, in this order."""

    def reserved(self) -> int:
        """The most tokens that these rows will hold."""


class Decoder(Protocol):
    def start(self, prompt: Sequence[int], rows: int, limit: int) -> tuple[Any, Tensor]:
        """`Rows` for traces of up to `limit` tokens, and the logits that follow the prompt."""

    def branch(
        self, stem: Sequence[int], branches: Sequence[Branch], limit: int
    ) -> tuple[Sequence[Any], Tensor]:
        """`Rows` that hold every sample of every branch in turn, and each row's logits."""

    def step(self, groups: Sequence[Any], tokens: Sequence[int]) -> Tensor:
        """Add one token to every row of every group, and give the logits that follow."""

    def needs(self, prompt: int, rows: int, limit: int) -> int:
        """The tokens that `start` would reserve."""

    def reader(self, tokens: Sequence[int]) -> Reader: ...


class LibraryRows:
    def __init__(
        self, cache: Any, device: torch.device, prompt: int, rows: int, limit: int
    ) -> None:
        self.cache, self.device, self.done, self.length = cache, device, prompt, prompt + limit
        self.keep([0] * rows)

    def keep(self, rows: Sequence[int]) -> None:
        self.cache.reorder_cache(torch.tensor(rows, device=self.device))
        self.count = len(rows)

    def reserved(self) -> int:
        return self.count * self.length


class LibraryDecoder:
    """Uses the model's own cache. A prompt is computed once, but each group steps alone."""

    def __init__(self, model: PreTrainedModel) -> None:
        self.model = model
        self.last: LibraryReader | None = None

    @cached_property
    def resumes(self) -> bool:
        return resumes(self.model)

    def reader(self, tokens: Sequence[int]) -> Reader:
        self.last = None  # to free its memory
        return LibraryReader(self.model, tokens, self.resumes)

    def needs(self, prompt: int, rows: int, limit: int) -> int:
        return rows * (prompt + limit)

    def start(self, prompt: Sequence[int], rows: int, limit: int) -> tuple[LibraryRows, Tensor]:
        ids = torch.tensor([prompt], device=self.model.device)
        output, cache = follow(self.model, ids, None, 0)
        group = LibraryRows(cache, self.model.device, len(prompt), rows, limit)
        return group, output.logits[:, -1]

    def branch(
        self, stem: Sequence[int], branches: Sequence[Branch], limit: int
    ) -> tuple[list[LibraryRows], Tensor]:
        groups, logits = [], []
        for task, shared in branches:
            rows = len(task.samples)
            if self.resumes and not rope_follows_length(self.model):
                reader = self._fork(stem, shared, task.prompt)
                last = reader.read(len(task.prompt))
                group = LibraryRows(reader.cache, self.model.device, reader.done, rows, limit)
            else:
                group, last = self.start(task.prompt, rows, limit)
            groups.append(group)
            logits.append(last.expand(rows, -1))
        return groups, torch.cat(logits)

    def _fork(self, stem: Sequence[int], shared: int, prompt: Sequence[int]) -> LibraryReader:
        """A cache cannot go back, so it walks up the stem, and each branch takes a copy."""
        if not self.last or self.last.tokens != stem or self.last.done > shared:
            self.last = LibraryReader(self.model, stem)
        read_to(self.last, shared)
        fork = self.last.without(range(0))
        fork.tokens = prompt
        return fork

    def step(self, groups: Sequence[LibraryRows], tokens: Sequence[int]) -> Tensor:
        ids = torch.tensor(tokens, device=self.model.device)[:, None]
        logits = []
        for group, own in zip(groups, ids.split([g.count for g in groups]), strict=True):
            logits.append(follow(self.model, own, group.cache, group.done)[0].logits[:, -1])
            group.done += 1
        return torch.cat(logits)


def rope_follows_length(model: PreTrainedModel) -> bool:
    """Whether a token's rotary embedding depends on the length of the text it is computed with."""
    rope = str(getattr(model.config.get_text_config(), "rope_parameters", ""))
    return "dynamic" in rope or "longrope" in rope
