"""Open an import's cases, and label them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from casebench.data.cases import Case, open_case
from casebench.data.clock import readable
from casebench.data.cubes import slice_name
from casebench.data.errors import InputError
from casebench.data.hashing import fingerprint
from casebench.data.series import ALL, Series, SeriesKey, World, named
from casebench.data.sources.detecting import detections
from casebench.data.sources.narrowing import narrowed
from casebench.data.sources.records import Alert, KnownIncident, Note, Reading
from casebench.data.sources.spellings import slice_in
from casebench.data.terms import option
from casebench.data.truth import Truth
from casebench.data.wording import counted, listed

CaseMode = Literal["detect", "latest"]
_Question = tuple[SeriesKey, int, str]


def find_cases(
    dataset: str, world: World, reading: Reading, mode: CaseMode, examined: World | None = None
) -> tuple[list[Case], list[Note]]:
    """Cases on the reading's series, with their history in `world`: one per alert if there are alerts, else by mode.
    A reading without series speaks of the stored ones.

    `examined` is the world as it was when cases were last detected in it. What it held opens no case now, except a
    breach of a limit that still lasts, and the breaches of a limit that has changed.
    """
    series = [world.by_key[new.key] for new in reading.series] or list(world.by_key.values())
    notes: list[Note] = []
    if reading.alerts is not None:
        alerts, notes = narrowed(reading.alerts, world.by_key)
        questions, skipped = _from_alerts(world, series, alerts)
        notes += skipped
    elif mode == "latest":
        questions = [(one.key, int(one.times[-1]), "The latest point of the series") for one in series]
    elif mode == "detect":
        reasons = {(key, found.as_of): found.reason for key, found in detections(world, reading, examined)}
        questions = [(key, as_of, reason) for (key, as_of), reason in reasons.items()]
        if not questions and reading.series and not (examined and examined.series):
            advice = f"{option('cases', 'latest')} opens a case on each series anyway"
            notes = [Note("read", f"Nothing unusual was detected; {advice}")]
    else:
        raise InputError(f"{option('cases')}: {mode!r} is not a way to find cases; use detect or latest")
    return [open_case(dataset, world.name, *question) for question in sorted(set(questions))], notes


def _from_alerts(world: World, series: list[Series], alerts: Sequence[Alert]) -> tuple[list[_Question], list[Note]]:
    by_subject = defaultdict(list)
    for alert in alerts:
        by_subject[alert.scope, alert.where].append(alert)
    starts = {one.key: int(one.observed().times[0]) for one in series}
    questions: list[_Question] = []
    unmatched: list[Alert] = []
    early = []
    for (scope, where), group in by_subject.items():
        keys = [key for key in starts if scope.covers(key)]
        if where:
            slices = ((cube, slice_in(cube, dict(where))) for cube in world.cubes if cube.key in keys)
            keys = [cube.key_of(own) for cube, own in slices if own in cube.watched]
        if not keys:
            unmatched += group
        for key in keys:
            start = starts[key] if key in starts else int(world.by_key[key].observed().times[0])
            questions += [(key, a.time, "An alert in the alerts file") for a in group if a.time >= start]
            early += [f"{named(key)} at {readable(a.time)}" for a in group if a.time < start]
    problems = []
    if unmatched:
        names = list(dict.fromkeys(f"{named(each.scope)} {slice_name(dict(each.where))}".strip() for each in unmatched))
        problems.append(f"{counted(len(unmatched), 'alert')} matching no series ({listed(names)})")
    if early:
        problems.append(f"{counted(len(early), 'alert')} from before the series' first value ({listed(early)})")
    if alerts and not questions:
        totals = any(key.segment == ALL for key in starts)
        hint = f"; an alert that names no segment is about a total, which {option('dimensions')} derives"
        raise InputError(
            f"No alert opens a case: the alerts file has {' and '.join(problems)}; "
            f"check its names and times against the series {listed([named(key) for key in starts])}"
            + (hint if not totals and any(each.scope.segment == ALL for each in unmatched) else "")
        )
    return questions, [Note("warning", f"Skipped {problem}") for problem in problems]


def label_cases(cases: Sequence[Case], incidents: Sequence[KnownIncident]) -> list[Truth]:
    """A case is anomalous when its `as_of` lies in a window on its series; of several, the earliest counts."""
    ordered = sorted(incidents, key=lambda incident: (incident.start, incident.end, _identify(incident)))
    windows = {key: [one for one in ordered if one.scope.covers(key)] for key in {case.key for case in cases}}
    truths = []
    for case in cases:
        window = next((one for one in windows[case.key] if one.start <= case.as_of <= one.end), None)
        cluster = fingerprint([case.world, *case.key])
        truths.append(Truth(case.case_id, window is not None, cluster, _identify(window) if window else None))
    return truths


def relabel(
    world: World, reading: Reading, stored: Sequence[Case], new: Sequence[Case], known: Sequence[Truth]
) -> tuple[dict[str, Truth], list[Note]]:
    """Each case's truth after an import, by ID. Labels say nothing of a stored case outside the times read with them,
    unless it lies in one of their incidents."""
    truths = {truth.case_id: truth for truth in known}
    if reading.incidents is None:
        return truths, []
    # A case on a silence or an alert can lie after its series' last row.
    spans = {
        one.key: (one.times[0], one.times[-1] if one.times[-1] < world.by_key[one.key].times[-1] else math.inf)
        for one in reading.series
    }
    spans |= {
        cube.key_of(where): spans[cube.key] for cube in world.cubes if cube.key in spans for where in cube.watched
    }
    earlier = [case for case in stored if case.key in spans]
    changed = 0
    for case, truth in zip(earlier, label_cases(earlier, reading.incidents), strict=True):
        start, end = spans[case.key]
        if truth.anomaly or start <= case.as_of <= end:
            changed += truths.get(case.case_id, truth).anomaly != truth.anomaly
            truths[case.case_id] = truth
    truths |= {truth.case_id: truth for truth in label_cases(new, reading.incidents)}
    return truths, [Note("warning", f"Changed the label of {counted(changed, 'stored case')}")] if changed else []


def _identify(incident: KnownIncident) -> str:
    scope = incident.scope
    return fingerprint([int(incident.start), int(incident.end), scope.model, scope.metric, scope.segment])
