"""Runs, and the plan of cases that each one pins."""

from collections.abc import Mapping
from dataclasses import replace

from pydantic import TypeAdapter

from casebench.core.agents.prompts import Prompts
from casebench.core.domain.datasets import StoredCase
from casebench.core.domain.entries import Reconfiguration
from casebench.core.domain.manifest import Manifest, Pins, data_hash
from casebench.core.domain.runs import EarlierSpec, Run
from casebench.core.domain.spec import RunSpec
from casebench.core.store.cache import cached
from casebench.core.store.cases import CASE_COLUMNS, stored_case
from casebench.core.store.database import Cursor
from casebench.core.store.record import write_record
from casebench.core.store.regression import regression_set
from casebench.core.store.workspace import Store
from casebench.data import clock
from casebench.data.errors import InputError
from casebench.data.terms import action, option

Todo = list[tuple[StoredCase, int]]
"""Cases, each with a trial."""
_SPEC = RunSpec.model_validate_json
_MANIFEST = TypeAdapter(Manifest)
_PROMPTS = TypeAdapter(Prompts)
_CHOSEN = """SELECT $1::VARCHAR AS run, coalesce(list_position($4::VARCHAR[], case_id) - 1, position) AS place, case_id,
                    evidence_key, evidence_version
             FROM cases WHERE dataset = $2 AND coalesce(list_contains($4::VARCHAR[], case_id), true)
             ORDER BY place LIMIT $3"""
_PENDING = """SELECT * FROM (SELECT * FROM plans, range(1, $2 + 1) AS trials(trial) WHERE run = $1)
              ANTI JOIN results USING (run, case_id, trial, evidence_version)"""


def list_runs(store: Store) -> list[Run]:
    """Oldest first."""
    return list(_runs(store))


@cached(2)
def _runs(store: Store) -> list[Run]:
    rows = store.work.rows(
        """SELECT name, dataset, spec, manifest, prompts, earlier, created_at, coalesce(cases, 0), coalesce(done, 0)
           FROM runs LEFT JOIN (SELECT run AS name, count(*) AS cases FROM plans GROUP BY run) USING (name)
           LEFT JOIN (SELECT run AS name, count(*) AS done FROM results GROUP BY run) USING (name)
           LEFT JOIN (SELECT run AS name, list((until, spec, prompts) ORDER BY until) AS earlier FROM configurations
                      GROUP BY run) USING (name)
           ORDER BY created_at"""
    )
    runs = []
    for name, dataset, spec, manifest, prompts, earlier, *counts in rows:
        before = (EarlierSpec(until, _SPEC(was), _PROMPTS.validate_json(said)) for until, was, said in earlier or ())
        run = Run(
            name, dataset, _SPEC(spec), _MANIFEST.validate_json(manifest), _PROMPTS.validate_json(prompts), *counts
        )
        runs.append(replace(run, earlier=tuple(before)))
    return runs


def find_run(store: Store, name: str) -> Run | None:
    return next((run for run in list_runs(store) if run.name == name), None)


def own_run(store: Store, dataset: str) -> Run | None:
    """The run that has a dataset's name. Raises InputError if it is another dataset's."""
    if (run := find_run(store, dataset)) and run.dataset != dataset:
        raise InputError(
            f'The run "{dataset}" belongs to the dataset "{run.dataset}", and a dataset needs its name for a run of '
            f"its own. Nothing was stored. Choose another {option('dataset')}."
        )
    return run


def get_run(store: Store, name: str) -> Run:
    if run := find_run(store, name):
        return run
    names = ", ".join(run.name for run in list_runs(store))
    remedy = f"The runs are: {names}." if names else f"Start one with {action('run')}."
    raise InputError(f'There is no run "{name}". {remedy}')


def create_run(
    store: Store, name: str, dataset: str, spec: RunSpec, pins: Pins, prompts: Prompts, memory: int | None = None
) -> None:
    """It takes the place of a run of that name that never got a result."""
    only = _regression_cases(store, None, dataset) if spec.regression else None
    with store.work.write() as cursor:
        for (earlier,) in cursor.execute("DELETE FROM runs WHERE name = ? RETURNING dataset", [name]).fetchall():
            cursor.execute("UPDATE datasets SET uses = uses - 1 WHERE name = ?", [earlier])
        cursor.execute("DELETE FROM configurations WHERE run = ?", [name])
        manifest = Manifest(_plan(cursor, name, dataset, spec.limit, only), pins, memory=memory)
        row = [name, dataset, spec.model_dump_json(), _MANIFEST.dump_json(manifest).decode(), spec.trials, clock.now()]
        cursor.execute("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?)", [*row, _PROMPTS.dump_json(prompts).decode()])
        cursor.execute("UPDATE datasets SET uses = uses + 1 WHERE name = ?", [dataset])


def replan(store: Store, run: Run) -> None:
    """Take in the dataset's new cases, and the new evidence of its old ones."""
    only = _regression_cases(store, run.name, run.dataset) if run.spec.regression else None
    with store.work.write() as cursor:
        _set_manifest(
            cursor, run.name, replace(run.manifest, data=_plan(cursor, run.name, run.dataset, run.spec.limit, only))
        )


def rehash_plan(cursor: Cursor, name: str, memories: Mapping[str, int | None]) -> None:
    """After its plan was changed by other means. The run goes back to its entry in `memories`, if it has one."""
    [(stored,)] = cursor.execute("SELECT manifest FROM runs WHERE name = ?", [name]).fetchall()
    versions = cursor.execute("SELECT evidence_version FROM plans WHERE run = ?", [name]).fetchall()
    manifest, data = _MANIFEST.validate_json(stored), data_hash(version for (version,) in versions)
    _set_manifest(cursor, name, replace(manifest, data=data, memory=memories.get(name, manifest.memory)))


def set_manifest(store: Store, run: Run, manifest: Manifest) -> Run:
    with store.work.write() as cursor:
        _set_manifest(cursor, run.name, manifest)
    return replace(run, manifest=manifest)


def _set_manifest(cursor: Cursor, name: str, manifest: Manifest) -> None:
    cursor.execute("UPDATE runs SET manifest = ? WHERE name = ?", [_MANIFEST.dump_json(manifest).decode(), name])


def reconfigure(store: Store, run: Run, entry: Reconfiguration, manifest: Manifest, prompts: Prompts) -> None:
    """The entry is stored first, so that no crash leaves a change that is not on the record."""
    stored = [
        entry.spec.model_dump_json(),
        _MANIFEST.dump_json(manifest).decode(),
        _PROMPTS.dump_json(prompts).decode(),
    ]
    with store.work.write() as cursor:
        last = run.earlier[-1] if run.earlier else None
        used = "SELECT 1 FROM results WHERE run = ? AND stored_at > ? LIMIT 1"
        if cursor.execute(used, [run.name, last.until if last else 0]).fetchall():
            keep = "INSERT INTO configurations SELECT name, ?, spec, prompts FROM runs WHERE name = ?"
            cursor.execute(keep, [clock.now(), run.name])
        elif last and (last.spec, last.prompts) == (entry.spec, prompts) and not last.spec.certificate:
            # A change that is taken back before it gave a result leaves the run of one configuration.
            cursor.execute("DELETE FROM configurations WHERE run = ? AND until = ?", [run.name, last.until])
        cursor.execute("UPDATE runs SET spec = ?, manifest = ?, prompts = ? WHERE name = ?", [*stored, run.name])
        with write_record(store) as record:
            record.append(entry)


@cached(4)
def lag(store: Store, name: str) -> int:
    """How many of its dataset's cases a run has not taken in, or has taken in with older evidence."""
    query = """SELECT count(*) FROM (FROM cases WHERE dataset = (SELECT dataset FROM runs WHERE name = $1))
               ANTI JOIN (FROM plans WHERE run = $1) USING (case_id, evidence_version)"""
    return int(store.work.rows(query, name)[0][0])


def pending(store: Store, run: Run) -> Todo:
    """Those that have no result on the evidence that the plan pins."""
    return _todo(store, _PENDING, run.name, run.spec.trials)


def failed(store: Store, run: Run) -> Todo:
    """Those whose current result lacks its finding, or the review that it should have."""
    chosen = "FROM results WHERE run = $1 AND (NOT has_finding OR ($2 AND review IS NULL))"
    return _todo(store, chosen, run.name, run.spec.review_agent != "none")


def would_plan(store: Store, name: str | None, dataset: str, spec: RunSpec) -> Todo:
    """What would be pending in a new run, or in the named one after `replan`. Nothing is stored."""
    only = _regression_cases(store, name, dataset) if spec.regression else None
    chosen = f"""SELECT *, place AS position FROM (FROM ({_CHOSEN}), range(1, $5 + 1) AS trials(trial))
                 ANTI JOIN results USING (run, case_id, trial, evidence_version)"""
    return _todo(store, chosen, name, dataset, spec.limit, only, spec.trials)


def _todo(store: Store, chosen: str, *parameters: object) -> Todo:
    query = f"""SELECT {CASE_COLUMNS}, todo.position, todo.evidence_key, todo.evidence_version, trial
                FROM ({chosen}) AS todo JOIN cases USING (case_id) ORDER BY todo.position, trial"""
    return [(stored_case(row[:-1]), row[-1]) for row in store.work.rows(query, *parameters)]


def _regression_cases(store: Store, name: str | None, dataset: str) -> list[str]:
    """Results are kept by position, so the cases that the run has already keep their places."""
    planned = [case for (case,) in store.work.rows("SELECT case_id FROM plans WHERE run = ? ORDER BY position", name)]
    if cases := planned + sorted(regression_set(store, dataset).members.difference(planned)):
        return cases
    raise InputError(f'The regression set of "{dataset}" is empty. Add cases with {action("regression add")}.')


def _plan(cursor: Cursor, name: str, dataset: str, limit: int | None, only: list[str] | None) -> str:
    cursor.execute("DELETE FROM plans WHERE run = ?", [name])
    query = f"INSERT INTO plans {_CHOSEN} RETURNING evidence_version"
    versions = cursor.execute(query, [name, dataset, limit, only]).fetchall()
    return data_hash(version for (version,) in versions)
