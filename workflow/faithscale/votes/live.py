"""Follow a stopping rule on one problem, as its replies come in."""

from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from faithscale.answers import Kind, answer_classes
from faithscale.problems.records import Problem
from faithscale.replies.records import Cut, Reply, Request
from faithscale.replies.tokens import Tokens
from faithscale.study.voting import Stopping
from faithscale.traces.reading import read_reply
from faithscale.votes.adaptive import RULES, warm_up_threshold
from faithscale.votes.catalogue import CUTTING
from faithscale.votes.draws import NO_ANSWER, Draws, Flags
from faithscale.votes.signals import running_sums, windows


def first_round(stopping: Stopping) -> int:
    """The samples that every problem needs: as many as if all were short and agreed."""
    # `adaptive` may give up on long or scattered traces from the second on.
    size = min(stopping.ceiling, 2) if stopping.rule == "adaptive" else stopping.ceiling
    stops = _stops(stopping, [0] * size, [1] * size, [1] * size)
    return int(stops.argmax()) + 1 if stops.any() else size


@dataclass
class Sampler:
    """It asks for no sample that the rule, fed one at a time, might not have asked for."""

    stopping: Stopping
    problem: Problem
    kind: Kind
    request: Request
    """That of the next samples."""
    until: int
    """The samples that it will have at the end of this round."""
    answers: list[str | None] = field(default_factory=list)
    tokens: list[float] = field(default_factory=list)
    lowest: list[float] = field(default_factory=list)
    _classes: dict[str, int] = field(default_factory=dict)

    @property
    def wanted(self) -> range:
        """Empty once it has stopped."""
        return range(len(self.answers), self.until)

    def take(self, reply: Reply, tokens: bytes) -> None:
        """The next sample, with its tokens as they are stored, so that a rerun decides alike."""
        rule, voting = self.stopping.rule, self.stopping.voting
        answer = read_reply(reply, self.problem, self.kind).answer
        if answer is not None and answer not in self._classes:
            self._classes[answer] = answer_classes([*self._classes, answer], self.kind)[-1] or 0
        self.answers.append(answer)
        self.tokens.append(np.nan if reply.tokens is None else reply.tokens)
        self.lowest.append(np.nan)
        if rule in CUTTING:
            sums = running_sums(Tokens.decode(tokens).confidence)
            self.lowest[-1] = float(windows(sums, voting.window).min())
            if len(self.lowest) == voting.warm_up:
                threshold = warm_up_threshold(np.array([self.lowest]), CUTTING[rule]).item()
                self.request = replace(self.request, cut=Cut(voting.window, threshold))
        if not self.wanted:
            classes = [NO_ANSWER if a is None else self._classes[a] for a in self.answers]
            if not _stops(self.stopping, classes, self.tokens, self.lowest).any():
                step = voting.batch if rule == "adaptive_window" else 1
                self.until = min(self.until + step, self.stopping.ceiling)


def _stops(
    stopping: Stopping, classes: list[int], tokens: list[float], lowest: list[float]
) -> Flags:
    signals = {"answer_class": classes, "tokens": tokens, "lowest": lowest}
    draws = Draws.of({k: np.array(v) for k, v in signals.items()}, np.arange(len(classes))[None])
    return RULES[stopping.rule](draws, stopping.voting).stops[0]
