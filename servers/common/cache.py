"""Remembers answers that cannot change, since each key names one state of its source, as a SHA does."""

import asyncio
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")


class Memo(Generic[T]):
    """Keeps the `size` most recently used answers. Callers that ask at once share one computation."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._answers: OrderedDict[Hashable, T] = OrderedDict()
        # A lock rather than a shared task, so that cancelling a call leaves no git process running behind it.
        self._locks: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    async def get(self, key: Hashable, compute: Callable[[], Awaitable[T]]) -> T:
        if key not in self._answers:
            async with self._locks.setdefault(key, asyncio.Lock()):
                if key not in self._answers:
                    self._answers[key] = await compute()
                    if len(self._answers) > self._size:
                        self._answers.popitem(last=False)
        self._answers.move_to_end(key)
        return self._answers[key]
