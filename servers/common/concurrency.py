"""Concurrent work that leaves nothing running."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

import anyio.to_thread

T = TypeVar("T")
U = TypeVar("U")


async def together(*work: Coroutine[Any, Any, T]) -> list[T]:
    """As asyncio.gather, but a failure is raised only once the rest have stopped, with their retries and processes."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(each) for each in work]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [task.result() for task in tasks]


async def both(one: Coroutine[Any, Any, T], other: Coroutine[Any, Any, U]) -> tuple[T, U]:
    results: list[Any] = await together(one, other)
    return results[0], results[1]


async def unblocking(work: Callable[[], T], *, small: bool) -> T:
    """Long work goes to a thread. Small work takes less time than handing it over, and than sharing the GIL with it.

    Unlike those of asyncio.to_thread, the thread is a daemon, so Ctrl-C does not wait for it. The work must not write.
    """
    return work() if small else await anyio.to_thread.run_sync(work, abandon_on_cancel=True)
