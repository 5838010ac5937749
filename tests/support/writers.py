"""Jobs that write step by step.

As a script it repeats one until its input closes, and prints a line after each step has returned.
"""

import io
import os
import sys
import threading
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from itertools import count, groupby

from casebench.core.cli import main
from casebench.core.domain.decisions import Ruling
from casebench.core.domain.entries import IncidentDecision, Regrouping
from casebench.core.domain.spec import RunSpec
from casebench.core.review.decisions import decide, list_decisions
from casebench.core.review.dossier import open_dossier
from casebench.core.review.incident_decisions import IncidentRuling, decide_incident, merge_incidents, split_incident
from casebench.core.review.incidents import list_incidents
from casebench.core.runs.runner import execute_run
from casebench.core.store.cases import list_cases
from casebench.core.store.record import read_record
from casebench.core.store.runs import find_run, lag, list_runs
from casebench.core.store.series import load_world
from casebench.core.store.workspace import open_store
from support.portfolio import portfolio
from support.workspaces import case_ids, import_days

EXAM, CASES = "exam", 4
RECEIVER = "CASEBENCH_TEST_RECEIVER"
"""The variable that holds the address of the watch's webhook."""
_HISTORY = 56
_CYCLE = ("acknowledged", "split", "split", "merge", "dismissed")


@dataclass(frozen=True)
class Job:
    """`step` returns a token. `stored` gives those of the steps that a workspace holds, and fails on half a step."""

    step: Callable
    stored: Callable
    outcome: Callable | None = None
    """For a step of several transactions: what must be the same as in a workspace whose writer was never killed."""
    kinds_of_step: int = 1


def _import(store, name, step):
    """Each step adds one case to the dataset."""
    import_days(store, alerts=(30 + step,), dataset=name, model=name, days=60 + step)
    return str(step)


def _imported(store, name):
    cases = case_ids(store, name)
    assert len(set(cases)) == len(cases), f"{name} has a case twice"
    return [str(step) for step in range(len(cases))]


def _run(store, name, step):
    return execute_run(store, f"{name}/{step}", EXAM, RunSpec(), "update").name


def _finished(store, name):
    doubled = store.work.rows("SELECT run FROM results GROUP BY run, case_id, trial HAVING count(*) > 1")
    assert not doubled, f"results were stored twice in {doubled}"
    return [run.name for run in list_runs(store) if run.name.startswith(f"{name}/") and run.done == CASES]


def _decide(store, name, step):
    dossier = open_dossier(store, EXAM, case_ids(store, EXAM)[step % CASES])
    return decide(store, dossier, Ruling("uncertain", name, str(step))).hash


def _decided(store, name):
    return [decision.hash for decision in list_decisions(store) if decision.ruling.reviewer == name]


def _command(store, *arguments):
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as errors:
        code = main([*map(str, arguments), "--workspace", str(store.folder)])
    assert code == 0, errors.getvalue()


def _export(store, name, step, rows):
    file = store.folder / "exports" / name / f"week-{step:03}.csv"
    file.parent.mkdir(parents=True, exist_ok=True)
    rows.to_csv(partial := file.with_suffix(".partial"), index=False)
    return partial.replace(file)


def _handle(store, name, step):
    """One incident of three series is acknowledged, split in three, merged again and dismissed, over and over."""
    if step == 0:
        series = [("fraud", metric) for metric in ("error", "delay", "loss")]
        rows = portfolio(_HISTORY, *((*key, _HISTORY - 3, None, 12) for key in series), series=series)
        _command(store, "triage", _export(store, name, step, rows), "--dataset", name)
    move, reviewer = _CYCLE[step % len(_CYCLE)], f"{name}/{step}"
    incidents = [each for each in list_incidents(store, name) if each.severity != "none"]
    largest = max(incidents, key=lambda each: len(each.cases))
    if move not in ("split", "merge"):
        return decide_incident(store, largest, IncidentRuling(move, reviewer, "Seen.")).hash
    # Whoever comes back after a crash sees that the cases have moved, and cannot move them again.
    if len(_handled(store, name)) == step:
        if move == "split":
            split_incident(store, largest, [largest.cases[-1].case_id], reviewer)
        else:
            merge_incidents(store, incidents, reviewer)
    return _handled(store, name)[step]


def _handled(store, name):
    with read_record(store) as record:
        entries = [each for kind in (IncidentDecision, Regrouping) for each in record.entries(kind)]
    own = sorted((each for each in entries if each.dataset == name), key=lambda each: each.seq)
    covered = [(each.actor, case) for each in own if isinstance(each, IncidentDecision) for case in each.decided]
    on_cases = [(each.ruling.reviewer, each.case_id) for each in list_decisions(store)]
    assert covered, f"{name} decided no case"
    assert [each for each in on_cases if each[0].startswith(f"{name}/")] == covered, f"{name} has half a decision"
    steps = [list(group) for _, group in groupby(own, lambda each: each.actor)]
    for step, group in enumerate(steps):
        assert len(group) == 1 + (_CYCLE[step % len(_CYCLE)] == "merge"), f"{name} has half a step, or one twice"
    return [group[-1].hash for group in steps]


def _week(store, name, step):
    """The history, and then a file for each week. In each, one of three models goes wrong and another recovers."""
    series = [(model, "error") for model in ("fraud", "churn", "credit")]
    days = _HISTORY + 7 * step
    starts = range(_HISTORY - 3, days, 7)
    movements = [(*series[week % 3], start, start + 4, 12) for week, start in enumerate(starts)]
    return _export(store, name, step, portfolio(days, *movements, first=days - 7 if step else 0, series=series))


def _triage(store, name, step):
    _command(store, "triage", _week(store, name, step), "--dataset", name)
    return str(step)


def _triaged(store, name):
    """A week may be stored and still wait for its findings, but no series may have only part of one."""
    lengths = {len(series) for series in load_world(store, name, name).series}
    assert len(lengths) == 1 and min(lengths) % 7 == 0, f"{name} has half a week"
    waiting = lag(store, name) or not find_run(store, name).finished
    return [str(step) for step in range((min(lengths) - _HISTORY) // 7 + (not waiting))]


def _watch(store, name, step):
    file = _week(store, name, step).with_name("watch.toml")
    file.write_text(f'dataset = "{name}"\n[[sources]]\nfiles = "*.csv"\n[[notify]]\nurl_env = "{RECEIVER}"\n')
    _command(store, "watch", file, "--once")
    return str(step)


def _findings(store, name):
    query = "SELECT case_id, evidence_version, verdict, disposition FROM results WHERE run = ? ORDER BY position"
    incidents = [(each.incident_id, each.course, len(each.cases)) for each in list_incidents(store, name)]
    cases = [(each.case, each.evidence_version) for each in list_cases(store, name)]
    return cases, store.work.rows(query, name), incidents


JOBS = {
    "import": Job(_import, _imported),
    "run": Job(_run, _finished),
    "decide": Job(_decide, _decided),
    "incident": Job(_handle, _handled, kinds_of_step=len(_CYCLE)),
    "triage": Job(_triage, _triaged, _findings),
    "watch": Job(_watch, _triaged, _findings),
}


def _write(folder, job, name):
    store, step = open_store(folder), JOBS[job].step
    print(step(store, name, 0), flush=True)
    sys.stdin.readline()
    listening = threading.Thread(target=os.read, args=[sys.stdin.fileno(), 1], daemon=True)
    listening.start()
    for number in count(1):
        if not listening.is_alive():
            return
        print(step(store, name, number), flush=True)


if __name__ == "__main__":
    _write(*sys.argv[1:])
