"""What a destination has not yet heard. It follows from how things stand, so a repeated round finds nothing new."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from casebench.core.domain.incidents import Incident
from casebench.core.domain.watching import SourceState, Told
from casebench.core.support.names import person
from casebench.core.watch.file import Destination
from casebench.data.detection.course import AWAY
from casebench.data.mechanisms import SEVERITIES
from casebench.data.series import World

Happening = Literal["opened", "worsened", "reopened", "overdue", "recovered", "silent", "back"]
_CLEARLY_WORSE = 2.0
_BY_REASON: dict[Happening, set[str]] = {
    "overdue": {"overdue", "acceptance_ended"},
    "worsened": {"worse", "spread", "past_limit"},
    "reopened": {"new", "disputed"},
}


@dataclass(frozen=True)
class News:
    happening: Happening
    about: Incident | SourceState


def news_for(
    destination: Destination,
    told: dict[str, Told],
    incidents: Sequence[Incident],
    sources: Sequence[SourceState],
    world: World,
) -> tuple[list[News], dict[str, Told]]:
    """With what it will have been told. Having heard of something, it hears how that goes on, whatever its filters."""
    found, after = [], dict(told)
    in_the_queue = {case.case_id for each in incidents if each.severity != "none" for case in each.cases}
    for state in sources:
        before, troubled = told.get(state.source), state.needs_person(state.tried_at)
        owners = map(world.owner_of, state.series)
        if before and not before.over:
            if state.health(state.tried_at) == "working":
                found.append(News("back", state))
                del after[state.source]
        elif troubled and not in_the_queue.intersection(state.case_ids) and _is_for(destination, owners):
            found.append(News("silent", state))
            after[state.source] = Told(over=False)
    for incident in incidents:
        before, now = told.get(incident.incident_id), _standing(incident)
        if happening := _since(before, now, incident) if before else _first(destination, incident):
            found.append(News(happening, incident))
            after[incident.incident_id] = now
        elif before:
            after[incident.incident_id] = replace(before, reasons=now.reasons)
    return found, after


def _is_for(destination: Destination, owners: Iterable[str]) -> bool:
    return destination.owner is None or person(destination.owner) in map(person, owners)


def _standing(incident: Incident) -> Told:
    """One whose cases have all been dismissed on corrected data is over too."""
    troubles, over = incident.troubles.values(), incident.course == "recovered" or incident.severity == "none"
    size, past_limit = max(each.size for each in troubles), any(each.past_limit for each in troubles)
    return Told(over, incident.severity, size, past_limit, incident.reasons)


def _first(destination: Destination, incident: Incident) -> Happening | None:
    """Whoever takes an incident on becomes its owner, and the model's owner is still concerned."""
    owners = {incident.owner, *(case.owner for case in incident.counted)}
    severe = SEVERITIES.index(incident.severity) >= SEVERITIES.index(destination.severity)
    if not (incident.needs_attention and severe and _is_for(destination, owners)):
        return None
    return next((each for each in ("overdue", "worsened") if _BY_REASON[each] & {*incident.reasons}), "opened")


def _since(before: Told, now: Told, incident: Incident) -> Happening | None:
    fresh = set(now.reasons) - set(before.reasons)
    if happening := next((each for each, reasons in _BY_REASON.items() if fresh & reasons), None):
        return happening
    if now.over:
        return "recovered" if not before.over and incident.status not in ("resolved", "dismissed") else None
    worse = (
        before.over
        or SEVERITIES.index(now.severity) > SEVERITIES.index(before.severity)
        or now.size > _CLEARLY_WORSE * max(before.size, AWAY)
        or now.past_limit > before.past_limit
    )
    return (
        "worsened"
        if worse and (incident.needs_attention or (incident.status == "acknowledged" and before.over))
        else None
    )
