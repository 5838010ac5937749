"""Running work with a bounded amount in flight."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def as_finished(
    executor: Executor, work: Callable[[Item], Outcome], items: Iterable[Item], in_flight: int
) -> Iterator[list[Outcome]]:
    """Yield outcomes in groups as they finish, drawing items only as there is room.

    After a failure nothing new starts. What is under way is still yielded, and then the failure is raised.
    """
    waiting = iter(items)
    running: set[Future[Outcome]] = {executor.submit(work, item) for item in islice(waiting, in_flight)}
    failure: BaseException | None = None
    try:
        while running:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            failure = failure or next(filter(None, (future.exception() for future in done)), None)
            if failure is None:
                running |= {executor.submit(work, item) for item in islice(waiting, len(done))}
            yield [future.result() for future in done if future.exception() is None]
    finally:
        for future in running:
            future.cancel()
    if failure:
        raise failure
