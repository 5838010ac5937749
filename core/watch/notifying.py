"""Writing messages to the outbox, and sending them from there through Apprise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from casebench.core.domain.incidents import Incident
from casebench.core.domain.watching import DestinationState, Notification, SourceState, Unsent
from casebench.core.store.watching import destination_states, enqueue, note_attempt, unsent
from casebench.core.store.workspace import Store
from casebench.core.watch.file import Destination, Watch
from casebench.core.watch.messages import Writer
from casebench.core.watch.news import news_for
from casebench.data import clock
from casebench.data.errors import InputError
from casebench.data.series import World
from casebench.data.sources.live.secrets import secret, values_of, without_secrets
from casebench.data.wording import inert, shortened

_MOST_APART = 5
"""More news than this in one round, as after a long history, comes as one message."""
_STUCK_AFTER = 3
"""Attempts. A message that has failed this often no longer holds back the next, in case it is itself the cause."""
_SEND_SECONDS, _LONGEST_ERROR = 60, 300
_EARLY = 0.98
"""A daily job does not start at the same second each day, and must not miss a daily digest for that."""


@dataclass(frozen=True)
class Delivery:
    destination: str
    sent: int
    waiting: int
    error: str | None


def write_messages(
    store: Store,
    watch: Watch,
    writer: Writer,
    incidents: Sequence[Incident],
    sources: Sequence[SourceState],
    world: World,
) -> None:
    """A destination that is taken out of the file keeps its state, so putting it back repeats nothing."""
    before = {state.destination: state for state in destination_states(store, watch.dataset)}
    states, now = dict(before), clock.now()
    due: list[tuple[str, Notification]] = []
    for each in watch.destinations:
        state = states[each.key] = before.get(each.key) or DestinationState(each.key, each.label)
        if each.digest and state.gathered_at and now - state.gathered_at < _EARLY * each.digest - clock.SECOND:
            continue
        news, told = news_for(each, state.told, incidents, sources, world)
        together = news and (each.digest or state.gathered_at is None or len(news) > _MOST_APART)
        due += [(each.key, message) for message in ([writer.digest(news)] if together else map(writer.one, news))]
        gathered = writer.dataset and (news or state.gathered_at is None)
        states[each.key] = replace(state, told=told, gathered_at=now if gathered else state.gathered_at)
    if states != before:
        enqueue(store, watch.dataset, list(states.values()), due)


def deliver(store: Store, watch: Watch) -> list[Delivery]:
    waiting = unsent(store, watch.dataset)
    return [
        _deliver(store, each, [one for one in waiting if one.destination == each.key]) for each in watch.destinations
    ]


def _deliver(store: Store, destination: Destination, waiting: Sequence[Unsent]) -> Delivery:
    """In order. A message is marked after it was taken, so a crash between the two repeats it and never loses it."""
    if not waiting:
        return Delivery(destination.label, 0, 0, _send(destination, None))
    sent, errors = 0, []
    for message in waiting:
        error = _send(destination, message.notification)
        note_attempt(store, message.number, error)
        if error is None:
            sent += 1
            continue
        errors.append(error)
        if message.attempts < _STUCK_AFTER or len(errors) == _STUCK_AFTER:
            break
    return Delivery(destination.label, sent, len(waiting) - sent, errors[0] if errors else None)


def _send(destination: Destination, message: Notification | None) -> str | None:
    """Returns what went wrong. Without a message it only checks the address, so that a bad one shows early."""
    import apprise

    try:
        service = apprise.Apprise.instantiate(secret(destination.url_env))
    except InputError as error:
        return str(error)
    if service is None:
        return f"{destination.url_env} holds no URL that Apprise knows, such as mailto://… or json://HOST:PORT/."
    if message is None:
        return None
    outcome = apprise.Apprise(service).notify(
        message.body, message.title, message.urgency, apprise.NotifyFormat.TEXT, timeout=_SEND_SECONDS
    )
    if outcome:
        return None
    said = " ".join(dict.fromkeys(entry.message for entry in outcome.logs() if entry.level in ("WARNING", "ERROR")))
    cause = without_secrets(said, values_of(destination.url_env)) or "It gave no answer."
    return shortened(inert(f"The receiver did not take the message. {cause}"), _LONGEST_ERROR)
