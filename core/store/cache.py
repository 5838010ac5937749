"""Reads of the cases file that are kept until it changes, since a page repeats them at every click."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Concatenate, ParamSpec, TypeVar

from casebench.core.store.workspace import Store

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")
_Read = Callable[Concatenate[Store, Arguments], Answer]


def cached(most: int) -> Callable[[_Read[Arguments, Answer]], _Read[Arguments, Answer]]:
    """Keep the `most` latest answers of a function that reads nothing else. Its callers must not change them."""

    def decorate(read: _Read[Arguments, Answer]) -> _Read[Arguments, Answer]:
        at: Callable[..., Answer] = lru_cache(most)(lambda _stamp, *args, **named: read(*args, **named))

        @wraps(read)
        def answer(store: Store, /, *args: Arguments.args, **named: Arguments.kwargs) -> Answer:
            stamp = store.work.stamp()
            return read(store, *args, **named) if stamp is None else at(stamp, store, *args, **named)

        return answer

    return decorate
