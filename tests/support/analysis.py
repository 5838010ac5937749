"""Running hand-made evidence through the real pipeline."""

from casebench.core.agents.briefing import Question
from casebench.core.domain.spec import RunSpec
from casebench.core.runs.pipeline import CaseInput, make_pipeline
from casebench.evidence.items import render
from support.findings import evidence_of


def analyse(own, *others, spec=None, case_id="c1", **context):
    evidence = render(evidence_of(own, *others, **context))
    question = Question(case_id, own.key, int(own.times[-1]))
    return make_pipeline(spec or RunSpec()).process(CaseInput(question, evidence, "Risk team"))[0]


def stepped(values, size, periods):
    values = values.copy()
    values[-periods:] += size
    return values
