"""Do citations carry a verdict, or decorate it? Each case is run again with some of its evidence taken away."""

import random
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import pandas as pd

from casebench.core.domain.runs import Run
from casebench.core.evaluation.labels import labelled
from casebench.core.runs.inputs import Inputs
from casebench.core.runs.pins import current_pins
from casebench.core.runs.pipeline import CaseInput, Pipeline, make_pipeline
from casebench.core.scoring.agreement import share
from casebench.core.scoring.intervals import Estimate, rate
from casebench.core.store.results import StoredResult, iter_results
from casebench.core.store.runs import get_run
from casebench.core.store.workspace import Store
from casebench.core.support.progress import Progress, silent
from casebench.data.errors import InputError
from casebench.data.terms import option
from casebench.evidence import items

Change = Literal["same", "flipped", "abstained", "failed"]
ARMS = {
    "unchanged": "Nothing (the control)",
    "without_cited": "All that it cited",
    "without_uncited": "As many uncited items",
    "without_matched_cited": "Cited items, matched in number",
    "without_cited_context": "All cited but the series itself",
}
"""What each arm removes. The matched one takes exactly as many as the one before, also where few are uncited."""
_THE_SERIES = ("metric_snapshot", "historical_baseline", "unusualness")
"""Without these there is nothing to judge, so an abstention says little about the other citations."""


@dataclass(frozen=True)
class Probe:
    """One case: how many items its finding cites and leaves out, and what became of the verdict in each arm."""

    case_id: str
    cited: int
    uncited: int
    changes: dict[str, Change]


def probe(pipeline: Pipeline, task: CaseInput, verdict: bool, cited_ids: list[str], seed: int = 0) -> Probe | None:
    """None if the finding cites nothing that exists. Withheld items were never there to remove."""
    evidence = [item for item in task.items if item.kind not in pipeline.spec.withheld]
    cited = [item.evidence_id for item in evidence if item.evidence_id in cited_ids]
    uncited = [item.evidence_id for item in evidence if item.evidence_id not in cited_ids]
    if not cited:
        return None
    dice, count = random.Random(f"{seed}/{task.question.case_id}"), min(len(cited), len(uncited))
    context = [item.evidence_id for item in evidence if item.evidence_id in cited and item.kind not in _THE_SERIES]
    removals = [frozenset(ids) for ids in ([], cited, dice.sample(uncited, count), dice.sample(cited, count), context)]
    # The reviewer agent cannot change a verdict, so asking it would only cost.
    analyst_only = replace(pipeline, reviewer=None)

    def without(removed: frozenset[str]) -> Change:
        left = items.render(item for item in evidence if item.evidence_id not in removed)
        finding = analyst_only.process(replace(task, evidence=left, added=()))[0].finding
        if finding is None:
            return "failed"
        return "abstained" if finding.abstained else "same" if finding.verdict == verdict else "flipped"

    changes = {removed: without(removed) for removed in dict.fromkeys(removals)}
    by_arm = {arm: changes[removed] for arm, removed in zip(ARMS, removals, strict=True)}
    return Probe(task.question.case_id, len(cited), len(uncited), by_arm)


def counterfactual_report(
    store: Store, name: str, *, limit: int | None = None, seed: int = 0, progress: Progress = silent
) -> dict[str, Any]:
    """What `casebench counterfactuals --json` prints."""
    run = get_run(store, name)
    if limit is not None and limit < 1:
        raise InputError(f"{option('limit')} must be at least 1, not {limit}.")
    run.refuse_if_recorded("tested with counterfactuals")
    if run.spec.live:
        raise InputError(f'Counterfactuals of "{name}" would call {run.spec.provider} again. Choose an offline run.')
    pipeline = make_pipeline(run.spec, prompts=run.prompts)
    rows = labelled(store, run, "auto").rows
    rows = rows[rows["trial"] == 1].head(limit or run.cases).set_index("case_id")
    total = len(rows)
    probes = []
    for done, (stored, task) in enumerate(_first_trials(store, run, set(rows.index)), 1):
        if stored.result.drilled:
            remedy = f"Make a run with {option('tools', 'fixed')}"
            raise InputError(f'The run "{name}" drilled down, and an answer cannot be taken from the data. {remedy}.')
        finding = stored.result.finding
        if finding and finding.verdict is not None:
            probes.append(probe(pipeline, task, finding.verdict, finding.cited_ids, seed))
        progress("Removing evidence", done, total)
    probed = [each for each in probes if each]
    arms = {arm: _rates(probed, arm, rows["cluster"]) for arm in ARMS}
    stale = current_pins(run.spec, run.prompts).offline_analyst != run.manifest.pins.offline_analyst
    return {
        "run": run.name,
        "producer": run.producer,
        "seed": seed,
        "answer": _answer(arms),
        "cases": total,
        "probed": len(probed),
        "fewer_uncited": sum(each.uncited < each.cited for each in probed),
        "arms": arms,
        "both_twins_right": asdict(_both_twins_right(rows[~rows["injected"].isin([True])])),
        "warnings": ["The offline analyst has changed since this run. See the control."] if stale else [],
    }


def _first_trials(store: Store, run: Run, cases: set[str]) -> Iterator[tuple[StoredResult, CaseInput]]:
    """With the earlier decisions that each saw then."""
    inputs = Inputs(store, run.dataset)
    for page in iter_results(store, run):
        wanted = [stored for stored in page if stored.result.trial == 1 and stored.result.case_id in cases]
        for stored, (_, task) in zip(wanted, inputs.of([(each.case, 1) for each in wanted]), strict=True):
            yield stored, replace(task, added=items.merged(task.added, stored.result.added))
        cases = cases - {stored.result.case_id for stored in wanted}
        if not cases:
            return


def _rates(probes: list[Probe], arm: str, cluster_of: pd.Series) -> dict[str, Any]:
    cases = pd.Series([each.case_id for each in probes], dtype=object)
    changes = pd.Series([each.changes[arm] for each in probes], dtype=object)
    hits = {"changed": changes != "same"} | {kind: changes == kind for kind in ("flipped", "abstained", "failed")}
    clusters = cases.map(cluster_of).fillna(cases)
    return {kind: asdict(rate(hit, cases, clusters)) for kind, hit in hits.items()}


def _both_twins_right(rows: pd.DataFrame) -> Estimate:
    """Among pairs that differ in one fact, both of them decidable and in `rows`."""
    rows = rows[rows["decidable"]]
    right = rows["right"].to_dict()
    pairs = sorted({tuple(sorted((str(case), twin))) for case, twin in rows["twin"].items() if twin in right})
    return share([right[one] and right[other] for one, other in pairs])


def _answer(arms: dict[str, dict[str, Any]]) -> str:
    cited, uncited, matched, context = (arms[arm]["changed"] for arm in list(ARMS)[1:])
    if not cited["n"]:
        return "No finding has both a verdict and a citation, so there is nothing to remove."
    carried = matched["low"] > uncited["high"]
    lead = "The citations carry the verdict" if carried else "These cases do not show that citations carry the verdict"
    flipped = arms["without_cited"]["flipped"]["value"]
    return (
        f"{lead}: it changes in {matched['value']:.0%} of cases without some cited items, and in "
        f"{uncited['value']:.0%} without as many uncited ones. Without all the cited evidence it changes in "
        f"{cited['value']:.0%} (to its opposite in {flipped:.0%}), and in {context['value']:.0%} if the latest values "
        "and their baseline stay."
    )
