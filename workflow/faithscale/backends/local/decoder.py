"""What the batch asks of a model, and the form of it that every architecture allows."""

from collections.abc import Sequence
from typing import Any, Protocol

import torch
from torch import Tensor
from transformers import PreTrainedModel

from faithscale.backends.local.reader import LibraryReader, Reader, cache_name, takes


class Rows(Protocol):
    """The model's memory of the traces that started together from one prompt."""

    def keep(self, rows: Sequence[int]) -> None:
        """Go on with these rows alone, in this order."""

    def reserved(self) -> int:
        """The most tokens that these rows will hold."""


class Decoder(Protocol):
    def start(self, prompt: Sequence[int], rows: int, limit: int) -> tuple[Any, Tensor]:
        """`Rows` for traces of up to `limit` tokens, and the logits that follow the prompt."""

    def step(self, groups: Sequence[Any], tokens: Sequence[int]) -> Tensor:
        """Add one token to every row of every group, and give the logits that follow."""

    def needs(self, prompt: int, rows: int, limit: int) -> int:
        """The tokens that `start` would reserve."""

    def reader(self, tokens: Sequence[int]) -> Reader: ...


class LibraryRows:
    def __init__(self, cache: Any, device: torch.device, length: int) -> None:
        self.cache, self.device, self.length, self.count = cache, device, length, 1

    def keep(self, rows: Sequence[int]) -> None:
        self.cache.reorder_cache(torch.tensor(rows, device=self.device))
        self.count = len(rows)

    def reserved(self) -> int:
        return self.count * self.length


class LibraryDecoder:
    """Uses the model's own cache. A prompt is computed once, but each group steps alone."""

    def __init__(self, model: PreTrainedModel) -> None:
        self.model = model
        self.cache_name = cache_name(model)
        self.last_only = {"logits_to_keep": 1} if takes(model, "logits_to_keep") else {}

    def reader(self, tokens: Sequence[int]) -> Reader:
        return LibraryReader(self.model, tokens)

    def needs(self, prompt: int, rows: int, limit: int) -> int:
        return rows * (prompt + limit)

    def start(self, prompt: Sequence[int], rows: int, limit: int) -> tuple[LibraryRows, Tensor]:
        ids = torch.tensor([prompt], device=self.model.device)
        output = self.model(ids, use_cache=True, **self.last_only)
        group = LibraryRows(output[self.cache_name], self.model.device, len(prompt) + limit)
        group.keep([0] * rows)
        return group, output.logits[:, -1]

    def step(self, groups: Sequence[LibraryRows], tokens: Sequence[int]) -> Tensor:
        ids = torch.tensor(tokens, device=self.model.device)[:, None]
        logits = [
            self.model(own, use_cache=True, **{self.cache_name: group.cache}).logits[:, -1]
            for group, own in zip(groups, ids.split([g.count for g in groups]), strict=True)
        ]
        return torch.cat(logits)
