"""Ask a model for the replies that the store lacks."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, closing
from typing import Any

from faithscale.backends.interface import Backend, Delivery, Generate, Order
from faithscale.backends.pilot import Pilot
from faithscale.backends.progress import Progress
from faithscale.replies.keys import ReplyKeys
from faithscale.replies.records import Key, Request, describe, digest
from faithscale.replies.store import Store, pack_description, pack_reply, read_replies
from faithscale.study.live import LiveModel


class Packer:
    """Turns deliveries into the store's frames, with each request written before its replies."""

    def __init__(self, model: Mapping[str, Any]) -> None:
        self.model = model
        self.described: dict[Request, bytes] = {}

    def pack(self, deliveries: Iterable[Delivery]) -> bytes:
        frames = []
        for request, sample, reply, tokens in deliveries:
            if request not in self.described:
                description = describe(self.model, request)
                self.described[request] = digest(description)
                frames.append(pack_description(description))
            key = Key(self.described[request], sample)
            frames.append(pack_reply(key, reply, tokens.encode() if tokens else b""))
        return b"".join(frames)


class Wanted:
    """The first `samples` replies to each problem's request."""

    def __init__(
        self, backend: Backend, store: Store, requests: Mapping[str, Request], samples: int
    ) -> None:
        self.backend, self.samples, self.model = backend, samples, backend.identity()
        self.shelf = store.shelf(self.model)
        self.digests = {r: digest(describe(self.model, r)) for r in requests.values()}
        self.by_problem = {name: self.digests[request] for name, request in requests.items()}
        self.pack = Packer(self.model).pack
        self.look()

    def look(self) -> None:
        found = self.shelf.find(set(self.digests.values()))
        self.stored = {key: frame for key, frame in found.items() if key.sample < self.samples}

    def obstacle(self) -> str | None:
        return next(filter(None, map(self.backend.obstacle, list(self.digests)[:1])), None)

    def missing(self, among: Callable[[Key], bool] = lambda _: True) -> list[Order]:
        orders = []
        for request, name in self.digests.items():
            keys = (Key(name, sample) for sample in range(self.samples))
            if samples := [key.sample for key in keys if key not in self.stored and among(key)]:
                orders.append(Order(request, samples))
        return orders

    def keys(self) -> ReplyKeys:
        return ReplyKeys(self.model, self.samples, self.by_problem, self.obstacle())


def ask(
    wanted: Wanted,
    label: str,
    piloted: LiveModel | None = None,
    session: Callable[[], AbstractContextManager[Generate]] | None = None,
) -> ReplyKeys:
    """See that the wanted replies are in the store. `piloted` has the limits for a pilot."""
    requests = {name: request for request, name in wanted.digests.items()}
    pilot = Pilot(piloted, requests, wanted.samples)
    _recall(pilot, wanted)
    if wanted.obstacle() or not wanted.missing():
        return wanted.keys()
    billed = wanted.backend.capabilities.billed
    with (session or wanted.backend.session)() as generate, wanted.shelf.writer() as append:
        wanted.look()  # another job may have stored some while this one waited for its turn
        _recall(pilot, wanted)
        first = wanted.missing(lambda key: key in pilot.keys)
        rest = wanted.missing(lambda key: key not in pilot.keys)
        with Progress(label, wanted.samples * len(wanted.digests), len(wanted.stored)) as progress:
            # Paid calls wait for the pilot's verdict. A GPU should not idle, so it goes on.
            for orders in (first, rest) if billed else (first + rest,):
                with closing(generate(orders)) as finished:
                    for deliveries in finished:
                        append(wanted.pack(deliveries))
                        progress.update(len(deliveries))
                        for request, sample, reply, _ in deliveries:
                            pilot.note(Key(wanted.digests[request], sample), reply)
                        if not billed:
                            pilot.judge()
                pilot.judge()
    return wanted.keys()


def _recall(pilot: Pilot, wanted: Wanted) -> None:
    known = sorted(pilot.keys & wanted.stored.keys())
    for key, reply in zip(known, read_replies(wanted.stored[key] for key in known), strict=True):
        pilot.note(key, reply)
    pilot.judge()
