"""The JSON answers of monitoring services. A service is one function and one line in `SERVICES`."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from casebench.data.errors import InputError
from casebench.data.sources.cells import CellGrid
from casebench.data.sources.counters import as_rate
from casebench.data.sources.records import Note
from casebench.data.sources.typed import grid_of
from casebench.data.wording import counted, listed, quoted

_MODEL_LABELS = ("model", "model_name", "model_id")
_STATISTICS = ("Average", "Sum", "Minimum", "Maximum", "SampleCount")


def prometheus(file: str, document: Any) -> CellGrid | None:
    match document:
        case {"status": "error", "errorType": _, "error": problem}:
            raise InputError(f"{file}: Prometheus answered with an error ({quoted(str(problem))}); query it again")
        case {"data": {"resultType": _, "result": list(results)}} | {"resultType": _, "result": list(results)}:
            pass
        case [{"metric": dict(), "values": list()} | {"metric": dict(), "value": [_, _]}, *_]:
            results = document
        case _:
            return None
    keys, notes = prometheus_keys([result["metric"] for result in results])
    rows, undefined, histograms = [], 0, []
    for result, (model, metric, segment) in zip(results, keys, strict=True):
        if result.keys() & {"histograms", "histogram"}:
            histograms.append(quoted(" ".join(filter(None, (metric or "value", segment)))))
            result = {"values": []} | result if "value" not in result else result
        given = result["values"] if "values" in result else [result["value"]]
        samples = [(time, None if value is None else float(value)) for time, value in given]
        undefined += sum(value is not None and math.isnan(value) for _, value in samples)
        if rated := as_rate(metric, segment, samples):
            metric, samples = rated.metric, rated.samples
            notes += [note for note in rated.notes if note not in notes]
        rows += [(time, model, metric, segment, value) for time, value in samples]
    if undefined:
        notes.append(Note("warning", f"NaN in {counted(undefined, 'sample')}: read as missing"))
    if histograms:
        remedy = "query a number from them, as with histogram_quantile()"
        if not rows:
            raise InputError(f"{file}: this holds only the native histograms of {listed(histograms)}; {remedy}")
        notes.append(Note("warning", f"skipped the native histograms of {listed(histograms)}; {remedy}"))
    if isinstance(document, dict):
        notes += _cut_short("Prometheus", document.get("warnings") or [], bool(document.get("isPartial")))
    return _long(file, "a Prometheus query result", rows, notes)


def _cut_short(service: str, messages: list[Any], more: bool) -> list[Note]:
    """What an answer says about its own gaps."""
    notes = [Note("warning", f"{service} has more data than this answer holds; fetch the rest too")] if more else []
    if said := [quoted(str(message)) for message in messages]:
        notes.append(Note("warning", f"this answer may be incomplete, since {service} warns: {listed(said)}"))
    return notes


def prometheus_keys(labelled: list[dict[str, str]]) -> tuple[list[tuple[str, str, str]], list[Note]]:
    """Model, metric and segment. Another label joins the segment only where it tells series apart."""
    model = next((name for name in _MODEL_LABELS if any(name in labels for labels in labelled)), "model")
    known = (model, "__name__", "segment")
    alike = defaultdict(list)
    for labels in labelled:
        alike[tuple(labels.get(name, "") for name in known)].append(labels)
    telling = {
        key: [name for name in sorted(set().union(*group)) if len({labels.get(name) for labels in group}) > 1]
        for key, group in alike.items()
    }
    keys = []
    for labels in labelled:
        key = tuple(labels.get(name, "") for name in known)
        parts = [key[2], *(f"{name}={labels[name]}" for name in telling[key] if name in labels)]
        keys.append((key[0], key[1], ", ".join(filter(None, parts))))
    used = set().union(*telling.values())
    notes = [Note("assumed", f"the labels {listed([quoted(n) for n in sorted(used)])} name segments")] if used else []
    if unused := [quoted(name) for name in sorted(set().union(*labelled) - used - set(known))]:
        notes.append(Note("assumed", f"skipped labels that tell no series apart: {listed(unused)}"))
    return keys, notes


def cloudwatch_data(file: str, document: Any) -> CellGrid | None:
    if not (isinstance(document, dict) and "MetricDataResults" in document):
        return None
    results = document["MetricDataResults"]
    queries = defaultdict(set)
    for result in results:
        queries[result.get("Label")].add(result.get("Id"))
    rows = [
        (time, "", label or result["Id"], result["Id"] if label and len(queries[label]) > 1 else "", value)
        for result in results
        for label in [result.get("Label")]
        for time, value in zip(result["Timestamps"], result["Values"], strict=True)
    ]
    # Each page but the last calls a query's data partial.
    last = {(result.get("Id"), result.get("Label")): result.get("StatusCode", "Complete") for result in results}
    given = {(result.get("Id"), result.get("Label")) for result in results if result["Values"]}
    lacking = [quoted(key[1] or key[0]) for key, status in last.items() if status != "Complete" or key not in given]
    notes = [Note("warning", f"CloudWatch gave only part of {listed(lacking)}, or nothing")] if lacking else []
    messages = [
        each.get("Value") or each["Code"] for part in (document, *results) for each in part.get("Messages") or ()
    ]
    notes += _cut_short("CloudWatch", messages, bool(document.get("NextToken")))
    return _long(file, "CloudWatch metric data", rows, notes)


def cloudwatch_statistics(file: str, document: Any) -> CellGrid | None:
    if not (isinstance(document, dict) and {"Label", "Datapoints"} <= document.keys()):
        return None
    rows = []
    for point in document["Datapoints"]:
        values = {name: point[name] for name in _STATISTICS if name in point} | point.get("ExtendedStatistics", {})
        rows += [(point["Timestamp"], "", f"{document['Label']} {name}", "", value) for name, value in values.items()]
    return _long(file, "CloudWatch metric statistics", rows, [])


def _long(file: str, what: str, rows: list[tuple[Any, ...]], notes: list[Note]) -> CellGrid:
    if not rows:
        raise InputError(f"{file}: this is {what} without any values; widen the query or its time range")
    columns = dict(zip(("timestamp", "model", "metric", "segment", "value"), zip(*rows, strict=True), strict=True))
    grid = grid_of(file, {name: cells for name, cells in columns.items() if any(cell != "" for cell in cells)})
    return replace(grid, notes=(Note("read", f"recognised as {what}"), *notes))


SERVICES: tuple[Callable[[str, Any], CellGrid | None], ...] = (
    prometheus,
    cloudwatch_data,
    cloudwatch_statistics,
)
"""Each returns None for a document that is not its own."""
