"""A decorator that caches answers from git, separately for each repository."""

from collections.abc import Awaitable, Callable, Coroutine
from functools import wraps
from typing import Any, TypeVar, TypeVarTuple
from weakref import WeakKeyDictionary

from servers.common.cache import Memo
from servers.git.repo.repository import GitRepository

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


def cached_per_repository(
    size: int,
) -> Callable[
    [Callable[[GitRepository, *Arguments], Awaitable[T]]], Callable[[GitRepository, *Arguments], Coroutine[Any, Any, T]]
]:
    """Keeps `size` results of an async function whose arguments, such as SHAs, fix its result.

    Deepening a shallow clone changes those results, so its boundary is part of the key.
    """

    def decorate(
        ask: Callable[[GitRepository, *Arguments], Awaitable[T]],
    ) -> Callable[[GitRepository, *Arguments], Coroutine[Any, Any, T]]:
        memos: WeakKeyDictionary[GitRepository, Memo[T]] = WeakKeyDictionary()

        @wraps(ask)
        async def answer(repo: GitRepository, /, *args: *Arguments) -> T:
            if repo not in memos:
                memos[repo] = Memo(size)
            return await memos[repo].get((args, repo.shallow_commits()), lambda: ask(repo, *args))

        return answer

    return decorate
