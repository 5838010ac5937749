"""What people do with a model: edit its owner and limits, and sign a report on it."""

import json
from datetime import date
from pathlib import Path

from casebench.core.domain.entries import Decision, RuleChange, SignedReport
from casebench.core.portfolio.health import model_world, monitored_dataset, owners_in
from casebench.core.portfolio.report import ModelReport, build_model_report
from casebench.core.portfolio.rules import LimitEdit, rule_with_limits, rules_with_owner
from casebench.core.render.health import limit_words, metric_words
from casebench.core.render.model_report import render_model_report
from casebench.core.store.record import list_entries, read_record, whole_entry, write_record
from casebench.core.store.workspace import Store
from casebench.core.support.atomic import write_whole
from casebench.core.support.names import checked_name
from casebench.core.workflows.datasets import import_reading
from casebench.core.workflows.standing import refresh_if_offline
from casebench.data.errors import InputError
from casebench.data.hashing import sha256
from casebench.data.series import ALL, Scope, SeriesKey
from casebench.data.sources import Reading
from casebench.data.terms import option


def set_owner(store: Store, dataset: str, model: str, owner: str, reviewer: str, reason: str = "") -> None:
    world, owner = model_world(store, monitored_dataset(store, dataset).name, model), checked_name("owner", owner)
    if (before := owners_in(world)) == (owner,):
        raise InputError("That is its owner already.")
    change, rules = f"Owner: {', '.join(before)} became {owner}.", rules_with_owner(world, model, owner)
    _apply(store, RuleChange(checked_name("reviewer", reviewer), dataset, model, change, reason.strip(), rules))


def set_limits(store: Store, dataset: str, key: SeriesKey, limits: LimitEdit, reviewer: str, reason: str) -> None:
    """The whole population's limits hold for each segment that has none of its own, unless they were its alone."""
    world = model_world(store, monitored_dataset(store, dataset).name, key.model)
    ruling, before = world.rule_for(key), LimitEdit.of(world.rule_for(key))
    if limits == before:
        raise InputError("Those are its limits already.")
    if not reason.strip():
        raise InputError("A change of limits needs a reason.")
    alone = key.segment != ALL or (ruling is not None and ruling.scope == Scope(*key))
    rule = rule_with_limits(world, Scope(*key) if alone else Scope(key.model, key.metric), limits)
    change = f"Limits of {metric_words(key)}: {limit_words(before)} became {limit_words(limits)}."
    change += f" Better: {limits.better or 'neither'}." if limits.better != before.better else ""
    _apply(store, RuleChange(checked_name("reviewer", reviewer), dataset, key.model, change, reason.strip(), [rule]))


def rule_changes(store: Store, dataset: str) -> list[RuleChange]:
    return list_entries(store, RuleChange, dataset)


def decisions_on_model(store: Store, dataset: str, model: str, most: int) -> list[Decision]:
    with read_record(store) as record:
        return record.latest_on_model(dataset, model, most)


def _apply(store: Store, entry: RuleChange) -> None:
    """On the record first, so that no limit changes unseen. Repeating it after a crash adds no second entry."""
    with write_record(store) as record:
        if record.last(RuleChange, entry.subject) != entry:
            record.append(entry)
    import_reading(store, entry.subject, Reading((), rules=tuple(entry.rules)))
    refresh_if_offline(store, entry.subject)


def sign_report(store: Store, report: ModelReport, reviewer: str) -> tuple[SignedReport, str]:
    """Returns the entry, and the file that it holds."""
    name = checked_name("signer", reviewer)
    if not report.record.ok:
        raise InputError(f"Nothing can be signed onto a record that fails its check. {report.record.problem}")
    document, days = render_model_report(report, name), (report.period.first_day, report.period.last_day)
    entry = SignedReport(name, report.dataset.name, report.model, str(days[0]), str(days[1]), sha256(document))
    with write_record(store) as record:
        return record.append(entry, document), document


def signed_reports(store: Store, dataset: str) -> list[SignedReport]:
    return list_entries(store, SignedReport, dataset)


def signed_document(store: Store, entry: SignedReport) -> str:
    stored = whole_entry(store, entry.seq)
    assert stored is not None
    return str(json.loads(stored.snapshot))


def save_model_report(
    store: Store, dataset: str, model: str | None, first: date | str, last: date | str, output: Path, signer: str | None
) -> tuple[ModelReport, SignedReport | None]:
    """The file is written unsigned first, so that nothing goes on the record for one that cannot be written."""
    if output.suffix.lower() not in (".html", ".htm"):
        remedy = f"Give {option('output')} a name that ends in .html. A browser prints it to PDF."
        raise InputError(f"The report is an HTML file, and {output} is not named as one. {remedy}")
    signer = None if signer is None else checked_name("signer", signer)
    report = build_model_report(store, dataset, model, first, last)
    write_whole(output, lambda sink: sink.write(render_model_report(report).encode()))
    if signer is None:
        return report, None
    entry, document = sign_report(store, report, signer)
    write_whole(output, lambda sink: sink.write(document.encode()))
    return report, entry
