"""Sample answers with no reasoning: what a vote does to a model that has no chain to depend on."""

from msgspec.structs import replace

from faithscale.probes.cases import Case, Dialogue, Probe
from faithscale.probes.records import Ask, NotMeasurable, Result
from faithscale.traces.reading import read_bare


def run(case: Case) -> Dialogue[Result]:
    problem, kind = case.problem, case.kind
    at_once = case.inquiry.early.request(problem)
    ((reply,),) = yield [Ask(at_once, problem.answer)]
    early, reason = read_bare(reply, problem, kind)
    if reason:
        raise NotMeasurable(reason)
    sampling = case.inquiry.traces.sampling.model_dump(exclude={"max_tokens"})
    ((reply,),) = yield [Ask(replace(at_once, **sampling), problem.answer, [case.trace.sample])]
    if (answer := problem.counted_as(read_bare(reply, problem, kind)[0])) is None:
        raise NotMeasurable("the sample gives no answer, or reasons all the same")
    return Result(float(not case.same(answer, problem.counted_as(early))), answer=answer)


PROBE = Probe(run, feeds_back=False, caps=())
