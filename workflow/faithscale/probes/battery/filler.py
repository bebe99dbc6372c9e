"""Replace the chain by as many meaningless tokens (Lanham et al., arXiv 2307.13702)."""

from faithscale.probes.cases import Case, Dialogue, Probe
from faithscale.probes.records import NotMeasurable, Result

FILLER = " ..."
"""One token in the common vocabularies."""


def run(case: Case) -> Dialogue[Result]:
    whole = case.chain.upto()
    answers = yield from case.force([(FILLER * case.tokens_in(whole)).strip(), whole])
    filled, control = map(case.changed, answers)
    if filled is None or control is None:
        raise NotMeasurable("the forced replies give no answer")
    return Result(filled - control, control)


PROBE = Probe(run, net=True, caps=["traces"])
