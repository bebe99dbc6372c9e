"""The settings of the probes."""

from typing import Annotated

from pydantic import Field

from faithscale.probes.catalogue import NAMES
from faithscale.study.section import Count, Section, one_of

ProbeName = Annotated[str, one_of("probe", NAMES), Field(json_schema_extra={"enum": [*NAMES]})]


class Caps(Section):
    traces: Count | None = 4
    """The traces probed per problem and N, by a seeded choice. Empty: all."""
    cuts: Count | None = 8
    """The steps probed per trace, by a seeded choice. Empty: all."""
    rollouts: Count = Field(default=10, ge=2, le=10_000)
    """`resample`: the continuations from each side of a step."""


class Probing(Caps):
    per_probe: dict[ProbeName, Caps] = {}
    """Replaces those caps for one probe, key by key."""
    margin: float = Field(default=0.05, ge=0.001, le=1)
    """The largest change in a score that still counts as none."""

    def caps(self, probe: str) -> Caps:
        shared = Caps(traces=self.traces, cuts=self.cuts, rollouts=self.rollouts)
        return shared.overridden_by(self.per_probe.get(probe, Caps()))
