"""Replay: a run's recorded model turns, through today's tools, checks and policy. Nothing is asked or stored."""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import zip_longest
from typing import Any

from casebench.core.agents.briefing import Question
from casebench.core.checks.suite import REWRITTEN_IN
from casebench.core.domain.datasets import StoredCase
from casebench.core.domain.manifest import data_hash
from casebench.core.domain.result import Result, Transcript
from casebench.core.domain.runs import Run
from casebench.core.providers.replay import Recording
from casebench.core.runs.pins import current_pins
from casebench.core.runs.pipeline import CaseInput, make_pipeline
from casebench.core.runs.recorded_answers import RecordedAnswers
from casebench.core.store.cases import load_evidence
from casebench.core.store.results import Receipt, ResultRow, iter_raw_pages, planned_cases, receipt_for, result_row
from casebench.core.store.runs import get_run
from casebench.core.store.workspace import Store
from casebench.core.support.progress import Progress, silent
from casebench.data.errors import InputError
from casebench.data.terms import option
from casebench.evidence import items

WHOLE_RUN = "(the run)"
"""In place of a case's ID, for a change that belongs to no one case."""
_Key = tuple[str, int]
_ADDED_CHOICE = re.compile(r"(\\?'|)mix_shift\1, (?=\\?'?incomplete_evidence)")
"""An error that lists the mechanisms named one fewer in the runs of format 1."""


@dataclass(frozen=True)
class Mismatch:
    case_id: str
    trial: int
    reason: str


@dataclass(frozen=True)
class Replay:
    """`cases` counts distinct cases, however many trials each had."""

    cases: int
    mismatches: list[Mismatch]
    notes: tuple[str, ...] = ()

    @property
    def reproduced(self) -> int:
        """The cases whose every trial was reproduced."""
        return self.cases - len({mismatch.case_id for mismatch in self.mismatches} - {WHOLE_RUN})

    @property
    def consistency(self) -> float | None:
        return self.reproduced / self.cases if self.cases else None

    @property
    def answer(self) -> str:
        # Rounded down, so that 100% means all.
        rate = f" ({self.reproduced * 1000 // self.cases / 10:g}%)" if self.cases else ""
        verdict = "The replay does not match the record." if self.mismatches else "The replay matches the record."
        return f"{verdict} Replay consistency: {self.reproduced:,} of {self.cases:,} cases{rate}."


def replay_run(store: Store, name: str, progress: Progress = silent) -> Replay:
    run = get_run(store, name)
    plan = planned_cases(store, run)
    replayer = _Replayer(run, {stored.case.case_id: stored for stored in plan})
    reasons: dict[_Key, str | None] = {}
    for page in iter_raw_pages(store, run):
        evidence = load_evidence(store, {row["evidence_key"] for row in page.rows} - {None})
        found: dict[_Key, list[ResultRow]] = defaultdict(list, {key: [] for key in page.receipts})
        for row in page.rows:
            found[row["case_id"], row["trial"]].append(row)
        for key, rows in found.items():
            reasons[key] = reasons.get(key) or replayer.problem(rows, page.receipts.get(key), evidence)
            progress(f"Replaying {name}", min(len(reasons), run.done), run.done)
    if not reasons:
        raise InputError(f'The run "{name}" has no results to replay. Continue it with {option("resume", True)}.')

    mismatches = [Mismatch(str(case_id), trial, reason) for (case_id, trial), reason in reasons.items() if reason]
    if data_hash(str(stored.evidence_version) for stored in plan) != run.manifest.data:
        mismatches.append(Mismatch(WHOLE_RUN, 0, "The list of cases and their evidence does not match the manifest."))
    if current_pins(run.spec, run.prompts).prompts != run.manifest.pins.prompts:
        # Every conversation began with them.
        altered = "The system prompts stored with the run were altered."
        mismatches += [Mismatch(case_id, trial, altered) for (case_id, trial), reason in reasons.items() if not reason]
    waiting = run.planned - len(reasons)
    missing = "were not recorded" if run.spec.recorded else "are still to come"
    notes = (f"The run is unfinished: {waiting:,} of {run.planned:,} results {missing}.",) * (waiting > 0)
    if kept := " and ".join(sorted(replayer.kept)):
        notes += (f"The checks {kept} have been rewritten since, so their stored results were taken as they are.",)
    return Replay(len({case_id for case_id, _ in reasons}), mismatches, notes)


def replay_report(replay: Replay) -> dict[str, Any]:
    return {
        "ok": not replay.mismatches,
        "answer": replay.answer,
        "cases": replay.cases,
        "reproduced": replay.reproduced,
        "replay_consistency": replay.consistency,
        "mismatches": [asdict(mismatch) for mismatch in replay.mismatches],
        "notes": list(replay.notes),
    }


class _Replayer:
    def __init__(self, run: Run, plan: Mapping[str, StoredCase]) -> None:
        self._run, self._plan, self._recording = run, plan, Recording()
        self._pipelines = {
            # Simulated faults are in the recorded turns already.
            each.spec: make_pipeline(
                each.spec.model_copy(update={"faults": 0.0}),
                self._recording,
                prompts=each.prompts,
                reviewer=self._recording,
            )
            for each in (*(run.at(earlier.until) for earlier in run.earlier), run)
        }
        self._cause = _likely_cause(run)
        self.kept: set[str] = set()

    def problem(self, rows: Sequence[ResultRow], receipt: Receipt | None, evidence: Mapping[int, str]) -> str | None:
        """Why the rows of one case and trial are not what the run came to, or None."""
        if len(rows) != 1:
            return f"There are {len(rows)} results, where the run stored one." if rows else "The result was removed."
        if receipt is None:
            return "There is no receipt for this result: it was added or moved, or its receipt was removed."
        row, now = rows[0], receipt_for(rows[0])
        if now.transcript_digest != receipt.transcript_digest:
            return "The transcript was altered."
        if now != receipt:
            return "The result was altered."
        if row["case_id"] not in self._plan:
            return "The case is no longer in the run's plan or its dataset."
        try:
            return self._run_again(row, evidence.get(row["evidence_key"]))
        except (ValueError, TypeError, LookupError, AttributeError, zlib.error) as error:
            return f"The stored result, transcript or evidence cannot be read ({type(error).__name__}). {self._cause}"

    def _run_again(self, row: ResultRow, evidence: str | None) -> str | None:
        stored, recorded = Result.from_json(row["result"]), Transcript.unpack(row["transcript"])
        if evidence is None or items.version(evidence) != stored.evidence_version:
            return "The evidence was altered or removed."
        # A later import may have given the case newer evidence, or another owner.
        case = replace(
            self._plan[row["case_id"]], evidence_key=row["evidence_key"], evidence_version=stored.evidence_version
        )
        owner = stored.handoff.owner if stored.handoff else case.owner
        question = Question(case.case.case_id, case.case.key, case.case.as_of)
        self._recording.conversations = {"analyst": recorded.analyst, "reviewer": recorded.reviewer}
        pipeline = self._pipelines[self._run.at(row["stored_at"]).spec]
        kept = [check for check in stored.checks if stored.checks_version < REWRITTEN_IN.get(check.name, 0)]
        self.kept.update(check.name for check in kept)
        result, transcript = pipeline.process(
            CaseInput(question, evidence, owner, row["trial"], stored.added, stored.memory),
            RecordedAnswers(stored, recorded) if stored.drilled else None,
            kept,
        )

        result = replace(result, latency=stored.latency, checks_version=stored.checks_version)
        again = result_row(self._run.name, case, result, transcript)
        if again.pop("transcript") != row["transcript"] and (place := _first_difference(recorded, transcript)):
            return f"The replay departs from the transcript at {place}. {self._cause}"
        if again.pop("result") != row["result"] and (fields := _differing(stored, result)):
            return f"The replay gives another result, in: {fields}. {self._cause}"
        if columns := [name for name, cell in again.items() if not _same(cell, row[name])]:
            return f"The result was altered, in the columns: {', '.join(columns)}."
        return None


def _likely_cause(run: Run) -> str:
    now = current_pins(run.spec, run.prompts)
    changed = {pin for pins in (run.manifest.pins, *run.manifest.later_pins) for pin in now.changed_from(pins)}
    # None of these shapes a recorded turn's outcome.
    if named := ", ".join(sorted(changed - {"offline_analyst", "prompts", "scorer"})).replace("_", " "):
        return f"The cause may be that these pins changed since the run: {named}."
    return "No pin has changed since the run, so its spec or the case may have been altered."


def _first_difference(recorded: Transcript, replayed: Transcript) -> str | None:
    for agent, messages in vars(recorded).items():
        for number, (old, new) in enumerate(zip_longest(messages, getattr(replayed, agent)), 1):
            if old is not new and not _same(old, new):
                return f"the {agent}'s message {number}"
    return None


def _differing(stored: Result, replayed: Result) -> str:
    """Compared as JSON text, in which NaN equals itself and a field that was added since has its default."""
    old, new = (json.loads(Result.from_json(result.to_json()).to_json()) for result in (stored, replayed))
    names = (name for name in old if name != "latency" and not _same(json.dumps(old[name]), json.dumps(new[name])))
    return ", ".join(names).replace("_", " ")


def _same(one: object, other: object) -> bool:
    return one == other or _ADDED_CHOICE.sub("", repr(one)) == _ADDED_CHOICE.sub("", repr(other))
