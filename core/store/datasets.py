"""Datasets, and writing one so that readers see all of it or none."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from casebench.core.domain.datasets import KEY_BITS, Dataset, DatasetSource, PreparedCase
from casebench.core.store.cache import cached
from casebench.core.store.cases import list_cases
from casebench.core.store.database import Cursor, as_columns, insert
from casebench.core.store.incidents import insert_placements
from casebench.core.store.series import write_worlds
from casebench.core.store.workspace import Store
from casebench.core.support.versions import pin
from casebench.data import clock
from casebench.data.errors import InputError, WorkspaceError
from casebench.data.incidents import Placement
from casebench.data.series import World
from casebench.data.terms import action, option
from casebench.data.truth import Truth
from casebench.evidence.items import version

_REVISED_TABLES = ("worlds", "series", "cubes", "case_rows", "truth_rows", "placements")


def list_datasets(store: Store) -> list[Dataset]:
    return [Dataset(name, source, json.loads(details), *rest) for name, source, details, *rest in _dataset_rows(store)]


@cached(2)
def _dataset_rows(store: Store) -> list[tuple[Any, ...]]:
    return store.work.rows("SELECT * EXCLUDE (revision) FROM datasets ORDER BY created_at")


def find_dataset(store: Store, name: str) -> Dataset | None:
    return next((dataset for dataset in list_datasets(store) if dataset.name == name), None)


def get_dataset(store: Store, name: str) -> Dataset:
    if dataset := find_dataset(store, name):
        return dataset
    names = ", ".join(dataset.name for dataset in list_datasets(store))
    remedy = f"The datasets are: {names}." if names else f"Make one with {action('import')} or {action('generate')}."
    raise InputError(f'There is no dataset "{name}". {remedy}')


class Draft:
    """The next revision of a dataset. Each `add_*` is a short write of its own."""

    def __init__(self, store: Store, name: str, revision: int) -> None:
        self._store, self._name, self._revision = store, name, revision
        stored = list_cases(store, name)
        self._evidence_keys = {case.evidence_version: case.evidence_key for case in stored}
        self._positions = {case.case.case_id: case.position for case in stored}
        self._worlds = self._cases = self._labelled = 0
        self.new_evidence = 0
        """How many of the added cases are new, or have evidence that differs from the stored version."""

    def add_worlds(self, worlds: Sequence[World]) -> None:
        write_worlds(self._store, self._revision, worlds, self._worlds)
        self._worlds += len(worlds)

    def add_cases(self, prepared: Sequence[PreparedCase], truths: Sequence[Truth] = ()) -> None:
        cases, evidence = [], []
        for item in prepared:
            position = self._positions.setdefault(item.case.case_id, len(self._positions))
            evidence_version = version(item.evidence)
            key = self._evidence_keys.get(evidence_version)
            if key is None:
                key = self._revision << KEY_BITS | position
                evidence.append({"evidence_key": key, "revision": self._revision, "items": item.evidence})
            cases.append(self._case_row(item, position, key, evidence_version))
        truth_rows = [{"revision": self._revision, **vars(truth)} for truth in truths]
        with self._store.work.write(staging=True) as cursor:
            insert(cursor, "evidence", as_columns(evidence))
            insert(cursor, "case_rows", as_columns(cases))
            insert(cursor, "truth_rows", as_columns(truth_rows))
        self._cases += len(cases)
        self._labelled += len(truths)
        self.new_evidence += len(evidence)

    def add_older_evidence(self, rendered: Sequence[str]) -> list[int]:
        """Versions that runs pin and that no case has now. Call it after the last case. Returns their keys."""
        first = self._revision << KEY_BITS | len(self._positions)
        keys = list(range(first, first + len(rendered)))
        with self._store.work.write(staging=True) as cursor:
            insert(
                cursor, "evidence", {"evidence_key": keys, "revision": [self._revision] * len(keys), "items": rendered}
            )
        return keys

    def evidence_key_of(self, case_id: str) -> int:
        """Of a case that is new in this revision."""
        return self._revision << KEY_BITS | self._positions[case_id]

    def keep_cases(self, case_ids: Sequence[str], truths: Sequence[Truth]) -> None:
        """Take stored cases over as they are."""
        query = """INSERT INTO case_rows SELECT * EXCLUDE (dataset) REPLACE ($1 AS revision) FROM cases
                   WHERE dataset = $2 AND case_id IN (SELECT unnest($3::VARCHAR[])) ORDER BY position"""
        self.add_cases((), truths)
        with self._store.work.write(staging=True) as cursor:
            cursor.execute(query, [self._revision, self._name, list(case_ids)])
        self._cases += len(case_ids)

    def add_placements(self, placements: Mapping[str, Placement]) -> None:
        with self._store.work.write(staging=True) as cursor:
            insert_placements(cursor, self._revision, placements)

    def publish(self, source: DatasetSource, details: dict[str, Any]) -> None:
        before = find_dataset(self._store, self._name)
        first = before.current_evidence_from if before else 0
        details = details | {"evidence": pin("evidence")}
        if first != 0:
            details["evidence_from"] = first or self._revision
        with self._store.work.write() as cursor:
            if source == "imported":
                _keep_previous(cursor, self._name)
            self.publish_within(cursor, source, details)

    def publish_within(self, cursor: Cursor, source: DatasetSource, details: dict[str, Any]) -> None:
        """As part of a larger transaction."""
        now = clock.now()
        cursor.execute("DELETE FROM datasets WHERE name = ? RETURNING created_at, uses", [self._name])
        created_at, uses = cursor.fetchone() or (now, 0)
        # An ID is made from its dataset's name, so only a dataset that was opened from a file can bring one twice.
        shared = """SELECT dataset, case_id FROM cases
                    WHERE case_id IN (SELECT case_id FROM case_rows WHERE revision = ?) ORDER BY position LIMIT 1"""
        for other, case_id in cursor.execute(shared, [self._revision]).fetchall():
            raise InputError(
                f'The case {case_id} of "{self._name}" is already in the dataset "{other}", and a workspace holds a '
                f"case only once. Use another workspace, with {option('folder')}, or delete that dataset."
            )
        row = [self._name, self._revision, source, json.dumps(details), self._cases, self._labelled]
        cursor.execute("INSERT INTO datasets VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", [*row, created_at, now, uses])
        cursor.execute("UPDATE revisions SET published = true WHERE revision = ?", [self._revision])

    def _case_row(self, item: PreparedCase, position: int, key: int, evidence_version: str) -> dict[str, Any]:
        case = item.case
        return {
            "revision": self._revision,
            "position": position,
            "case_id": case.case_id,
            "world": case.world,
            **case.key._asdict(),
            "as_of": case.as_of,
            "origin": case.origin,
            "owner": item.owner,
            "evidence_key": key,
            "evidence_version": evidence_version,
            "baseline": item.baseline.anomaly,
            "baseline_z": item.baseline.sigmas,
            "sparkline": item.sparkline,
        }


@contextmanager
def drafting(store: Store, name: str) -> Iterator[Draft]:
    """Hold the dataset against other writers. A draft that is not published leaves no trace."""
    with store.exclusive(f"import of {name}"):
        with store.work.write(staging=True) as cursor:
            [(revision,)] = cursor.execute("SELECT coalesce(max(revision), 0) + 1 FROM revisions").fetchall()
            cursor.execute("INSERT INTO revisions VALUES (?, ?, false)", [revision, name])
        try:
            yield Draft(store, name, revision)
        finally:
            # Unread rows do no harm, and the next import sweeps again: a failure here must not hide the outcome.
            with suppress(WorkspaceError), store.work.write() as cursor:
                sweep(cursor, name)


def _keep_previous(cursor: Cursor, name: str) -> None:
    cursor.execute("DELETE FROM previous_revisions WHERE dataset = ?", [name])
    cursor.execute(
        """INSERT INTO previous_revisions SELECT name, revision, details, cases, labelled, updated_at,
               (SELECT json_group_object(name, manifest -> 'memory') FROM runs WHERE dataset = $1)
           FROM (SELECT $1::VARCHAR AS name) LEFT JOIN datasets USING (name)""",
        [name],
    )


def sweep(cursor: Cursor, name: str) -> None:
    """Remove abandoned revisions, and replaced ones but the last. Published evidence stays, for runs that pin it."""
    unused = """SELECT revision FROM revisions ANTI JOIN datasets USING (revision)
                ANTI JOIN previous_revisions USING (revision) WHERE revisions.dataset = ?"""
    for table in _REVISED_TABLES:
        cursor.execute(f"DELETE FROM {table} WHERE revision IN ({unused})", [name])
    cursor.execute(f"DELETE FROM evidence WHERE revision IN ({unused} AND NOT published)", [name])
