"""Answering queries from some threads while another changes a model.

A query is a method marked `served`. While an object is `changing`, other threads' queries are
answered by a copy that was made before, or wait if there is none. A change begins once the queries
that are under way have ended. The changing thread itself, as in a callback, sees the real object.
"""

import functools
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar, cast

_Method = TypeVar("_Method", bound=Callable[..., Any])


class _Change(NamedTuple):
    thread: int
    stand_in: Any


class _Traffic:
    """Objects are known by id, since a lock inside one could not be copied or pickled."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.condition = threading.Condition()
        self.queries: list[tuple[int, int]] = []  # under way: the object's id, and the thread's
        self.changes: dict[int, _Change] = {}


_traffic = _Traffic()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_traffic.reset)  # the other threads are not in the child


def _stand_in_for(query: tuple[int, int]) -> Any:
    """None, once the query may use the object itself. Call it with the condition held."""
    target, thread = query
    while change := _traffic.changes.get(target):
        if change.thread == thread or query in _traffic.queries:  # or it is inside another query
            break
        if change.stand_in is not None:
            return change.stand_in
        _traffic.condition.wait()
    return None


def served(method: _Method) -> _Method:
    """Mark a method that only reads its object."""

    @functools.wraps(method)
    def answer(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        query, queries = (id(self), threading.get_ident()), _traffic.queries
        is_listed = False
        try:
            with _traffic.condition:
                if (stand_in := _stand_in_for(query)) is None:
                    is_listed = True
                    queries.append(query)
            return method(self if is_listed else stand_in, *args, **kwargs)
        finally:
            if is_listed:
                with _traffic.condition:
                    queries.remove(query)
                    _traffic.condition.notify_all()

    return cast(_Method, answer)


@contextmanager
def changing(target: object, stand_in: object = None) -> Iterator[None]:
    """Only one thread at a time may change an object. The caller sees to that."""
    key, thread = id(target), threading.get_ident()
    if key in _traffic.changes:  # a part of a larger change
        yield
        return

    def is_unread() -> bool:
        return all(read != key or reader == thread for read, reader in _traffic.queries)

    try:
        with _traffic.condition:
            _traffic.changes[key] = _Change(thread, stand_in)
            _traffic.condition.wait_for(is_unread)
        yield
    finally:
        with _traffic.condition:
            _traffic.changes.pop(key, None)
            _traffic.condition.notify_all()
