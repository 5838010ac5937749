"""A watch's sources and destinations, and the outbox."""

from collections.abc import Sequence

from pydantic import TypeAdapter

from casebench.core.domain.watching import DestinationState, Notification, SourceState, Unsent
from casebench.core.store.cache import cached
from casebench.core.store.workspace import Store
from casebench.data import clock

_SOURCES = TypeAdapter(tuple[SourceState, ...])
_DESTINATIONS = TypeAdapter(tuple[DestinationState, ...])


@cached(2)
def source_states(store: Store) -> dict[str, tuple[SourceState, ...]]:
    """By dataset, which does not exist until one of its sources has given something."""
    return {dataset: _SOURCES.validate_json(states) for dataset, states in store.work.rows("FROM sources")}


def save_sources(store: Store, dataset: str, states: Sequence[SourceState]) -> None:
    with store.work.write() as cursor:
        cursor.execute("DELETE FROM sources WHERE dataset = ?", [dataset])
        cursor.execute("INSERT INTO sources VALUES (?, ?)", [dataset, _SOURCES.dump_json(tuple(states)).decode()])


def destination_states(store: Store, dataset: str) -> tuple[DestinationState, ...]:
    rows = store.work.rows("SELECT states FROM destinations WHERE dataset = ?", dataset)
    return _DESTINATIONS.validate_json(rows[0][0]) if rows else ()


def enqueue(
    store: Store, dataset: str, states: Sequence[DestinationState], due: Sequence[tuple[str, Notification]]
) -> None:
    """One transaction holds the messages and that they were written, so none is lost or written twice."""
    with store.work.write() as cursor:
        cursor.execute("DELETE FROM destinations WHERE dataset = ?", [dataset])
        packed = _DESTINATIONS.dump_json(tuple(states)).decode()
        cursor.execute("INSERT INTO destinations VALUES (?, ?)", [dataset, packed])
        for destination, message in due:
            cursor.execute(
                "INSERT INTO outbox SELECT coalesce(max(number), 0) + 1, ?, ?, ?, ?, ?, ?, 0, NULL, NULL FROM outbox",
                [dataset, destination, clock.now(), message.title, message.body, message.urgency],
            )


@cached(8)
def unsent(store: Store, dataset: str) -> list[Unsent]:
    """Oldest first."""
    query = """SELECT number, destination, created_at, attempts, error, title, body, urgency FROM outbox
               WHERE dataset = ? AND sent_at IS NULL ORDER BY number"""
    return [Unsent(*row[:5], Notification(*row[5:])) for row in store.work.rows(query, dataset)]  # type: ignore[call-arg]


def note_attempt(store: Store, number: int, error: str | None) -> None:
    """Without an error, the message was sent."""
    with store.work.write() as cursor:
        query = "UPDATE outbox SET attempts = attempts + 1, error = ?, sent_at = ? WHERE number = ?"
        cursor.execute(query, [error, None if error else clock.now(), number])
