"""Read a given text in pieces, with a stretch of it hidden, and watch the attention."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import copy, deepcopy
from functools import cache, partial
from typing import Any, Protocol, Self

import torch
from torch import Tensor
from transformers import PreTrainedModel

CHUNK = 256
"""Tokens read at once. Their scores take memory in proportion to this times the text's length."""
CACHE_NAMES = ("cache", "cache_params", "past_key_values")
"""Newer releases of transformers take the first; older ones another, by architecture."""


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


def follow(
    model: PreTrainedModel, ids: Tensor, past: Any, done: int, logits: int = 1, **options: Any
) -> tuple[Any, Any]:
    """The model's output for tokens that follow the `done` in its cache, and the new cache."""
    parameters = _parameters(type(model).forward)
    name = next((own for own in CACHE_NAMES if own in parameters), CACHE_NAMES[-1])
    if "logits_to_keep" in parameters:
        options["logits_to_keep"] = logits
    if "position_ids" in parameters:  # Bamba starts at 0 whatever its cache holds
        places = torch.arange(done, done + ids.shape[1], device=ids.device)
        options["position_ids"] = places.expand(len(ids), -1)
    output = model(ids, use_cache=True, **{name: past}, **options)
    return output, output[name]


@cache
def _parameters(forward: Any) -> frozenset[str]:
    return frozenset(inspect.signature(forward).parameters)


class LibraryReader:
    """Uses the model's own cache and attention."""

    def __init__(self, model: PreTrainedModel, tokens: Sequence[int], resumes: bool = True) -> None:
        self.model, self.tokens, self.resumes = model, tokens, resumes
        self.done, self.hidden = 0, range(0)
        self.cache: Any = None

    def without(self, hidden: range) -> Self:
        other = copy(self)
        other.cache, other.hidden = deepcopy(self.cache), hidden
        return other

    def read(self, end: int, logits: int = 1, attention: Tensor | None = None) -> Tensor:
        if self.resumes or not self.done:
            return self._read(end, logits, attention)
        singly = [self._read(place + 1, 1, attention) for place in range(self.done, end)]
        return torch.cat(singly[-logits:])

    def _read(self, end: int, logits: int, attention: Tensor | None) -> Tensor:
        model, watched = self.model, attention is not None
        ids = torch.tensor([self.tokens[self.done : end]], device=model.device)
        with ExitStack() as stack:
            if self.hidden or watched:
                stack.enter_context(_eager(model))
            if self.hidden:
                stack.enter_context(_hiding(model, self.hidden, end))
            output, self.cache = follow(
                model, ids, self.cache, self.done, logits, output_attentions=watched
            )
        self.done = end
        if attention is not None:
            maps = [x for x in output.get("attentions") or () if x is not None and x.ndim == 4]
            if not maps:
                raise NoAttentionError
            for weights in maps:  # a sliding layer has only the last keys
                attention[end - weights.shape[-1] : end] += weights.float().sum((0, 1, 2))
        kept: Tensor = output.logits[0, -logits:]
        return kept


def resumes(model: PreTrainedModel) -> bool:
    """Whether several tokens at once go on from the cache: Mamba's layers start afresh."""
    reader = LibraryReader(model, range(1, 7))
    reader.read(3)
    upset = reader.without(range(0))
    layers = getattr(upset.cache, "layers", ())
    held = [getattr(layer, "recurrent_states", None) or {} for layer in layers]
    states = [state for own in held for state in own.values() if state is not None]
    for state in states:
        state += 100
    return not states or not torch.equal(reader.read(6), upset.read(6))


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
