"""Read a given text in pieces, with a stretch of it hidden, and watch the attention."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import copy, deepcopy
from functools import partial
from typing import Any, Protocol, Self

import torch
from torch import Tensor
from transformers import PreTrainedModel

CHUNK = 256
"""Tokens read at once. Their scores take memory in proportion to this times the text's length."""


class NoAttentionError(Exception):
    """The architecture has no attention, or none that can be read and masked."""


class Reader(Protocol):
    done: int
    """How many of the text's tokens it has read."""

    def read(self, end: int, logits: int = 1, attention: Tensor | None = None) -> Tensor:
        """Read on to `end`, and give the logits that follow the last `logits` tokens.

        What each token gets from those now read, in all layers and heads, is added to `attention`.
        """

    def without(self, hidden: range) -> Self:
        """A reader that goes on from here blind to these tokens. Use it up before this goes on."""


def chunk_ends(start: int, end: int) -> list[int]:
    return [min(place + CHUNK, end) for place in range(start, end, CHUNK)]


def read_to(reader: Reader, end: int) -> None:
    for stop in chunk_ends(reader.done, end):
        reader.read(stop)


def cache_name(model: PreTrainedModel) -> str:
    return "cache_params" if takes(model, "cache_params") else "past_key_values"


def takes(model: PreTrainedModel, argument: str) -> bool:
    return argument in inspect.signature(model.forward).parameters


class LibraryReader:
    """Uses the model's own cache and attention."""

    def __init__(self, model: PreTrainedModel, tokens: Sequence[int]) -> None:
        self.model, self.tokens = model, tokens
        self.done, self.hidden = 0, range(0)
        self.cache: Any = None

    def without(self, hidden: range) -> Self:
        other = copy(self)
        other.cache, other.hidden = deepcopy(self.cache), hidden
        return other

    def read(self, end: int, logits: int = 1, attention: Tensor | None = None) -> Tensor:
        model, name = self.model, cache_name(self.model)
        options = {name: self.cache, "use_cache": True}
        if takes(model, "logits_to_keep"):
            options["logits_to_keep"] = logits
        with ExitStack() as stack:
            if attention is not None:
                options["output_attentions"] = True
            if self.hidden or attention is not None:
                stack.enter_context(_eager(model))
            if self.hidden:
                stack.enter_context(_hiding(model, self.hidden, end))
            ids = torch.tensor([self.tokens[self.done : end]], device=model.device)
            output = model(ids, **options)
        self.cache, self.done = output[name], end
        if attention is not None:
            maps = [x for x in output.get("attentions") or () if x is not None and x.ndim == 4]
            if not maps:
                raise NoAttentionError
            for weights in maps:  # a sliding layer has only the last keys
                attention[end - weights.shape[-1] : end] += weights.float().sum((0, 1, 2))
        kept: Tensor = output.logits[0, -logits:]
        return kept


@contextmanager
def _eager(model: PreTrainedModel) -> Iterator[None]:
    """The fused kernels give no weights, and may be given no mask."""
    own = model.config._attn_implementation
    model.set_attn_implementation("eager")
    try:
        yield
    finally:
        model.set_attn_implementation(own)


@contextmanager
def _hiding(model: PreTrainedModel, hidden: range, end: int) -> Iterator[None]:
    """Edit the masks that the layers get: a padding mask would shift ALiBi's positions."""
    edited: list[Tensor] = []
    with ExitStack() as stack:
        for module in model.modules():
            hook = partial(_hide, hidden, end, edited)
            stack.enter_context(module.register_forward_pre_hook(hook, with_kwargs=True))
        yield
    if not edited:
        raise NoAttentionError


def _hide(
    hidden: range, end: int, edited: list[Tensor], _: Any, __: Any, options: dict[str, Any]
) -> None:
    mask = options.get("attention_mask")
    additive = isinstance(mask, Tensor) and mask.ndim == 4 and mask.is_floating_point()
    if mask is not None and additive and not any(mask is other for other in edited):
        first = end - mask.shape[-1]
        columns = slice(max(0, hidden.start - first), max(0, hidden.stop - first))
        mask[..., columns] = torch.finfo(mask.dtype).min
        edited.append(mask)
