"""Sample under a stopping rule: each round asks only about the problems that are still open."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import ExitStack, closing, nullcontext
from copy import copy
from functools import cache

from msgspec.structs import replace

from faithscale.backends.asking import Wanted, ask
from faithscale.backends.interface import Order
from faithscale.backends.progress import Progress
from faithscale.problems.records import ProblemSet
from faithscale.replies.keys import ReplyKeys
from faithscale.replies.records import Key, Reply, Request, describe, digest
from faithscale.replies.store import read_replies, read_tokens
from faithscale.study.live import LiveModel
from faithscale.study.voting import Stopping
from faithscale.votes.live import Sampler, first_round


class Rounds:
    """How far the stored replies take each problem. `wanted` reaches up to the ceiling."""

    def __init__(self, wanted: Wanted, problems: ProblemSet, stopping: Stopping) -> None:
        self.wanted, self.first = wanted, first_round(stopping)
        requests = {name: request for request, name in wanted.digests.items()}
        self.samplers = {
            problem.id: Sampler(stopping, problem, problems.kind, requests[name], self.first)
            for problem in problems.problems
            if (name := wanted.by_problem.get(problem.id))
        }
        self.drawn: dict[str, list[bytes]] = {name: [] for name in self.samplers}

    def next_round(self, fresh: Mapping[Key, tuple[Reply, bytes]]) -> list[Order]:
        """What is lacking once all that is stored, and these new replies, have been taken in."""
        wanted = self.wanted
        while True:
            for name, sampler in self.samplers.items():
                while sampler.wanted and (request := wanted.digests.get(sampler.request)):
                    key = Key(request, sampler.wanted[0])
                    if not (found := fresh.get(key) or self._stored(key)):
                        break
                    self.drawn[name].append(request)
                    sampler.take(*found)
            still_open = [sampler for sampler in self.samplers.values() if sampler.wanted]
            if not (cutting := {own.request for own in still_open} - wanted.digests.keys()):
                break
            wanted.digests |= {own: digest(describe(wanted.model, own)) for own in cutting}
            wanted.look()
        lacking: dict[Request, set[int]] = defaultdict(set)  # two problems may be one question
        for sampler in still_open:
            keys = (Key(wanted.digests[sampler.request], sample) for sample in sampler.wanted)
            lacking[sampler.request] |= {key.sample for key in keys if key not in wanted.stored}
        return [Order(request, sorted(samples)) for request, samples in lacking.items()]

    def at_most(self) -> list[Order]:
        """What is lacking if every open problem runs to the ceiling."""
        rest = range(self.wanted.samples)
        return [Order(request, rest[samples[0] :]) for request, samples in self.next_round({})]

    def _stored(self, key: Key) -> tuple[Reply, bytes] | None:
        frame = self.wanted.stored.get(key)
        return frame and (next(read_replies([frame])), next(read_tokens([frame])))


def ask_in_rounds(
    wanted: Wanted, problems: ProblemSet, stopping: Stopping, label: str, model: LiveModel
) -> ReplyKeys:
    """The model is loaded at most once. The first round holds the pilot."""
    rounds = Rounds(wanted, problems, stopping)
    with ExitStack() as stack:
        session = cache(lambda: stack.enter_context(wanted.backend.session()))
        first = copy(wanted)
        first.samples = rounds.first
        first.stored = {k: frame for k, frame in wanted.stored.items() if k.sample < rounds.first}
        ask(first, label, model, lambda: nullcontext(session()))
        if session.cache_info().currsize or rounds.next_round({}):
            session()
            wanted.look()  # for the first round, and what another job stored while this one waited
        if rounds.next_round({}):
            generate, append = session(), stack.enter_context(wanted.shelf.writer())
            progress = stack.enter_context(Progress(f"{label}, by {stopping.rule}", 0, 0))
            fresh: dict[Key, tuple[Reply, bytes]] = {}
            while orders := rounds.next_round(fresh):
                fresh.clear()
                progress.total += sum(len(order.samples) for order in orders)
                with closing(generate(orders)) as finished:
                    for deliveries in finished:
                        append(wanted.pack(deliveries))
                        progress.update(len(deliveries))
                        for request, sample, reply, tokens in deliveries:
                            key = Key(wanted.digests[request], sample)
                            fresh[key] = reply, tokens.encode() if tokens else b""
    return replace(wanted.keys(), drawn=rounds.drawn)
