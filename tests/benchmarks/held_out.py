"""The offline analyst on real alerts that its model was not fitted on, without and with people's decisions.

python tests/benchmarks/held_out.py FOLDER     with nab/, aiops/ and services/ in it; needs the training extra
"""

import sys
from pathlib import Path

import numpy as np
import services

from casebench.core.agents.briefing import Question
from casebench.core.agents.offline.model import Trees
from casebench.core.agents.offline.provider import OfflineProvider
from casebench.core.domain.spec import RunSpec
from casebench.core.runs.pipeline import CaseInput, make_pipeline
from casebench.data.incidents import place_cases
from casebench.data.series import World
from casebench.evidence.analysis.likeness import movement_in
from casebench.evidence.items import parse
from casebench.evidence.memory import DecidedCase, Memory
from training.corpora import REAL, read_corpus
from training.fit import fit, gather

FOLDS, DRAWS = 5, 5
SCORED = ("nab", "aiops")


def fitted_on(rows):
    return make_pipeline(RunSpec(), OfflineProvider(Trees(fit(rows))))


def folds_of(rows):
    """A series, its near copies and its cuts share a fold. Generated cases are in none, and always learned from."""
    place = rows.groupby("corpus").family.rank(method="dense")
    return (place % FOLDS).where(rows.corpus.isin(REAL), -1).astype(int)


def dismissed(pipeline, row, added=()):
    question = Question(row.case.case_id, row.case.key, row.case.as_of)
    return pipeline.process(CaseInput(question, row.evidence, "", added=added))[0].disposition == "auto_dismissed"


def figures(alerts, gone):
    real, gone = alerts.incident.notna(), np.array(gone)
    return alerts.incident[real & ~gone].nunique() / alerts.incident.nunique(), gone[~real].mean()


def show(title, alerts, *outcomes):
    kept, gone = np.mean([figures(alerts, each) for each in outcomes], axis=0)
    incidents, false = alerts.incident.nunique(), alerts.incident.isna().sum()
    print(f"{title}: kept {kept:.1%} of {incidents:,} incidents, dismissed {gone:.1%} of {false:,} false alerts")


def learning(corpus, alerts, pipeline, series):
    """The first half of each series is decided from its labels, and the second is scored."""
    world = World(corpus, series)
    placed = place_cases(world, list(alerts.case), {}, {})
    incidents = {case_id: frozenset([each.incident_id]) for case_id, each in placed.items()}
    early = np.array([case.as_of < np.median(world.by_key[case.key].times) for case in alerts.case])
    first = alerts[early]
    second = alerts[~early & ~alerts.incident.isin(first.incident.dropna())]
    evidence = {row.case.case_id: parse(row.evidence) for row in alerts.itertuples()}

    def after(decided, wrong):
        verdicts = np.where(decided.incident.notna() != wrong, "confirmed", "dismissed")
        memory = Memory(
            [
                DecidedCase(case.case_id, case.key, case.as_of, incidents[case.case_id], str(verdict), "", movement)
                for case, verdict in zip(decided.case, verdicts, strict=True)
                if (movement := movement_in(evidence[case.case_id]))
            ]
        )
        items = (memory.item_for(case, incidents[case.case_id], evidence[case.case_id]) for case in second.case)
        return [
            dismissed(pipeline, row, (item,) if item else ())
            for row, item in zip(second.itertuples(), items, strict=True)
        ]

    seen = first[[not dismissed(pipeline, row) for row in first.itertuples()]]
    show(f"{corpus}, second half, no decisions", second, after(first[:0], False))
    for name, decided in (("all", first), ("those not dismissed", seen)):
        show(f"  with {name} decided", second, after(decided, False))
        draws = (np.random.default_rng(seed).random(len(decided)) < 0.1 for seed in range(DRAWS))
        show("    and a tenth of them wrong", second, *(after(decided, wrong) for wrong in draws))


def main(folder):
    rows = gather(folder)
    rows["fold"] = folds_of(rows)
    by_fold = [fitted_on(rows[rows.fold != fold]) for fold in range(FOLDS)]
    for corpus in SCORED:
        alerts = rows[(rows.corpus == corpus) & (rows.cut == "alerts")]
        show(f"{corpus}, series left out", alerts, [dismissed(by_fold[row.fold], row) for row in alerts.itertuples()])
        unseen = fitted_on(rows[rows.corpus != corpus])
        show(f"{corpus}, corpus left out", alerts, [dismissed(unseen, row) for row in alerts.itertuples()])
        learning(corpus, alerts, unseen, read_corpus(folder, corpus).series)
    own = rows[rows.corpus == "services"]
    pipelines = {row.case.key.model: by_fold[row.fold] for row in own.itertuples()}
    print("services, each left out:")
    services.measure(folder / "services", pipelines.__getitem__)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
