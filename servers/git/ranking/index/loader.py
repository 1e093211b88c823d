"""Loads a revision's index from the store. What is missing is built in short steps, so that it can be cancelled."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from servers.common.cache import Memo
from servers.common.concurrency import both
from servers.common.deadline import holding, waiting
from servers.git.ranking.index.corpus import CodeIndex, PassageIndex
from servers.git.ranking.index.deployed import PathMap, is_manifest
from servers.git.ranking.index.keys import hash_key
from servers.git.ranking.index.log import LOG_OPTIONS, MOST_COMMITS, CommitLog, page_record, paginate
from servers.git.ranking.index.overview import Overview, overview_record
from servers.git.ranking.index.records import passage_record, source_record
from servers.git.ranking.index.roles import FileRole, role_of, suffix_of
from servers.git.ranking.index.snapshot import Snapshot
from servers.git.ranking.index.store import IndexStore
from servers.git.repo.repository import GitRepository, TreeEntry

LARGEST_CODE = 4 << 20  # a larger file is ranked by its path and history alone
LARGEST_OTHER = 256 << 10  # the same for a template or resource; a larger test is left out
STEP_BYTES = 1 << 20
MOST_FILES_IN_FULL = 8_000  # ranked files; past this, loading them all takes longer than picking some for each report
FILES_IN_MEMORY = 16_000  # for each repository, over all its cached revisions


class _Caches(NamedTuple):
    snapshots: Memo[Snapshot]
    overviews: Memo[Overview | None]
    logs: Memo[CommitLog]


class IndexLoader:
    def __init__(self, store: IndexStore) -> None:
        self._store = store
        self._loaded: WeakKeyDictionary[GitRepository, _Caches] = WeakKeyDictionary()
        self._building = asyncio.Lock()  # revisions share most files, so building one at a time avoids repeats

    async def snapshot(self, repo: GitRepository, sha: str, pick: Callable[[Overview], list[TreeEntry]]) -> Snapshot:
        """The index of all of a revision's files or, if it is very large, of those that `pick` chooses."""
        caches, key = await self._caches(repo, sha), _history_key(repo, sha)
        if overview := await caches.overviews.get(key, lambda: self._load_overview(repo, sha)):
            return await self._load_snapshot(repo, sha, await asyncio.to_thread(pick, overview))
        tree = await repo.tree(sha)
        return await caches.snapshots.get(key, lambda: self._load_snapshot(repo, sha, tree))

    async def log(self, repo: GitRepository, sha: str) -> CommitLog:
        caches = await self._caches(repo, sha)
        return await caches.logs.get(_history_key(repo, sha), lambda: self._load_log(repo, sha))

    async def _caches(self, repo: GitRepository, sha: str) -> _Caches:
        """The repository's in-memory caches. The fewer files it has, the more revisions they keep."""
        if repo not in self._loaded:
            revisions = 2 + FILES_IN_MEMORY // (len(await repo.tree(sha)) + 1000)
            self._loaded.setdefault(repo, _Caches(Memo(revisions), Memo(revisions), Memo(revisions)))
        return self._loaded[repo]

    async def _load_overview(self, repo: GitRepository, sha: str) -> Overview | None:
        """None if the revision is small enough to be indexed in full."""
        tree = await repo.tree(sha)
        if len(tree) <= MOST_FILES_IN_FULL:
            return None
        ranked, tests = await asyncio.to_thread(_ranked_and_tests, tree)
        if len(ranked) <= MOST_FILES_IN_FULL:
            return None
        names = {file: f"overview {file.oid} {hash_key(file.path)}" for file in (*ranked, *tests)}
        records, log = await both(self._records(repo, names), self.log(repo, sha))
        return await asyncio.to_thread(Overview, list(names), [records[name] for name in names.values()], log)

    async def _load_snapshot(self, repo: GitRepository, sha: str, files: Sequence[TreeEntry]) -> Snapshot:
        (code, passages), log = await both(self._load_files(repo, files), self.log(repo, sha))
        manifests = {file.path: file.oid for file in await repo.tree(sha) if is_manifest(file)}
        contents = dict(zip(manifests, await repo.read_blobs(list(manifests.values())), strict=True))
        return await asyncio.to_thread(Snapshot, code, passages, log, PathMap(code, repo.name, contents))

    async def _load_files(self, repo: GitRepository, files: Sequence[TreeEntry]) -> tuple[CodeIndex, PassageIndex]:
        ranked, tests = await asyncio.to_thread(_ranked_and_tests, files)
        records = await self._records(repo, ranked | tests)
        return (
            await asyncio.to_thread(CodeIndex, list(ranked), [records[name] for name in ranked.values()]),
            await asyncio.to_thread(PassageIndex, list(tests), [records[name] for name in tests.values()]),
        )

    async def _records(self, repo: GitRepository, names: dict[TreeEntry, str]) -> dict[str, bytes]:
        """The record of each file, by its key in the store. Missing ones are built and stored."""
        records = await asyncio.to_thread(self._store.get, list(names.values()))
        for step in _steps({name: file for file, name in names.items() if name not in records}):
            async with holding(self._building), waiting():  # one large file may outlast the deadline
                records |= await asyncio.to_thread(self._store.get, list(step))
                missing = {name: file for name, file in step.items() if name not in records}
                readable = [file.oid for file in missing.values() if _is_small_enough(file)]
                contents = dict(zip(readable, await repo.read_blobs(readable), strict=True))
                records |= await asyncio.to_thread(self._build_records, missing, contents)
        return records

    def _build_records(self, files: dict[str, TreeEntry], contents: dict[str, bytes]) -> dict[str, bytes]:
        records = {}
        for name, file in files.items():
            content = contents[file.oid] if _is_small_enough(file) else b""
            if name.startswith("overview"):
                records[name] = overview_record(content, file.path)
            elif name.startswith("passages"):
                records[name] = passage_record(content)
            else:
                records[name] = source_record(content, suffix_of(file.path))
        self._store.put(records)
        return records

    async def _load_log(self, repo: GitRepository, sha: str) -> CommitLog:
        list_key = _history_key(repo, sha)
        names = (await asyncio.to_thread(self._store.get, [list_key])).get(list_key, b"").decode().splitlines()
        pages = await asyncio.to_thread(self._store.get, names)
        if not names or len(pages) < len(names):
            shas = paginate(await repo.run("rev-list", "--parents", f"--max-count={MOST_COMMITS}", *sha.split(), "--"))
            names = list(shas)
            pages = await asyncio.to_thread(self._store.get, names)
            for name in names:
                if name not in pages:
                    output = await repo.run("log", *LOG_OPTIONS, stdin=b"\n".join([*shas[name], b""]))
                    pages[name] = await asyncio.to_thread(self._build_page, name, output, repo.shallow_commits())
            await asyncio.to_thread(self._store.put, {list_key: "\n".join(names).encode()})
        return await asyncio.to_thread(CommitLog, [pages[name] for name in names])

    def _build_page(self, name: str, output: bytes, boundary: frozenset[str]) -> bytes:
        page = page_record(output, boundary)
        self._store.put({name: page})
        return page


def _history_key(repo: GitRepository, sha: str) -> str:
    """Includes the shallow boundary, since deepening a clone gives the same commit a longer history."""
    return f"log {sha} {hash_key(' '.join(sorted(repo.shallow_commits())))}"


def _ranked_and_tests(tree: Sequence[TreeEntry]) -> tuple[dict[TreeEntry, str], dict[TreeEntry, str]]:
    """The files to rank and the test files, each with the key of its record."""
    ranked, tests = {}, {}
    for file in tree:
        if (role := role_of(file.path)) is None:
            continue
        if role.is_ranked:
            ranked[file] = f"source {file.oid} {suffix_of(file.path)}"
        elif role is FileRole.TEST and _is_small_enough(file):
            tests[file] = f"passages {file.oid}"
    return ranked, tests


def _is_small_enough(file: TreeEntry) -> bool:
    return file.size <= (LARGEST_CODE if role_of(file.path) is FileRole.CODE else LARGEST_OTHER)


def _steps(files: dict[str, TreeEntry]) -> Iterator[dict[str, TreeEntry]]:
    """Splits the files into batches of about STEP_BYTES."""
    step: dict[str, TreeEntry] = {}
    size = 0
    for name, file in files.items():
        step[name] = file
        size += file.size
        if size > STEP_BYTES:
            yield step
            step, size = {}, 0
    if step:
        yield step
