"""Loads a revision's index from the store. What is missing is built in short steps, so that it can be cancelled."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from servers.common.cache import Memo
from servers.common.concurrency import both
from servers.common.deadline import WAIT_PREFIX, waiting
from servers.git.ranking.index.corpus import CodeIndex, PassageIndex
from servers.git.ranking.index.deployed import PathMap, is_manifest
from servers.git.ranking.index.keys import hash_key
from servers.git.ranking.index.log import LOG_OPTIONS, MOST_COMMITS, CommitLog, page_record, paginate
from servers.git.ranking.index.overview import Overview, overview_record
from servers.git.ranking.index.records import passage_record, source_record
from servers.git.ranking.index.roles import RANKED_ROLES, FileRole, role_of, suffix_of
from servers.git.ranking.index.snapshot import Snapshot
from servers.git.ranking.index.store import IndexStore
from servers.git.repo.repository import GitRepository, TreeEntry

LARGEST_CODE = 4 << 20  # a larger file is ranked by its path and history alone
LARGEST_OTHER = 256 << 10  # the same for a template or resource; a larger test is left out
STEP_BYTES = 1 << 20
MOST_FILES_IN_FULL = 8_000  # ranked files; past this, loading them all takes longer than picking some for each report
FILES_IN_MEMORY = 16_000  # for each repository, over all its cached revisions
MOST_FILES_UNANNOUNCED = 2_000  # indexing more takes several seconds, so the user is told why


class _RecordKind(NamedTuple):
    key: Callable[[TreeEntry], str]  # in the store. It names all that the record depends on
    build: Callable[[TreeEntry, bytes], bytes]


_SOURCE = _RecordKind(
    key=lambda file: f"source {file.oid} {suffix_of(file.path)}",
    build=lambda file, content: source_record(content, suffix_of(file.path)),
)
_PASSAGES = _RecordKind(key=lambda file: f"passages {file.oid}", build=lambda _, content: passage_record(content))
_OVERVIEW = _RecordKind(
    key=lambda file: f"terms {file.oid} {hash_key(file.path)}",
    build=lambda file, content: overview_record(content, file.path),
)


class _Caches(NamedTuple):
    snapshots: Memo[Snapshot]
    overviews: Memo[Overview | None]
    logs: Memo[CommitLog]
    building: asyncio.Lock  # revisions share most files, so building one at a time avoids repeats


class IndexLoader:
    def __init__(self, store: IndexStore) -> None:
        self._store = store
        self._loaded: WeakKeyDictionary[GitRepository, _Caches] = WeakKeyDictionary()

    async def snapshot(self, repo: GitRepository, sha: str, pick: Callable[[Overview], list[TreeEntry]]) -> Snapshot:
        """The index of all of a revision's files or, if it is very large, of those that `pick` chooses."""
        caches, key = await self._caches(repo, sha), _history_key(repo, sha)
        if overview := await caches.overviews.get(key, lambda: self._load_overview(repo, sha)):
            return await self._load_snapshot(repo, sha, await asyncio.to_thread(pick, overview))
        tree = await repo.tree(sha)
        return await caches.snapshots.get(key, lambda: self._load_snapshot(repo, sha, tree))

    async def log(self, repo: GitRepository, revisions: str) -> CommitLog:
        """`revisions` is a SHA or, once one has been loaded, several as `git rev-list` takes them: "A B ^C"."""
        caches = await self._caches(repo, revisions)
        return await caches.logs.get(_history_key(repo, revisions), lambda: self._load_log(repo, revisions))

    async def _caches(self, repo: GitRepository, sha: str) -> _Caches:
        """The repository's in-memory caches. The fewer files it has, the more revisions they keep."""
        if repo not in self._loaded:
            revisions = 2 + FILES_IN_MEMORY // (len(await repo.tree(sha)) + 1000)
            self._loaded.setdefault(repo, _Caches(Memo(revisions), Memo(revisions), Memo(revisions), asyncio.Lock()))
        return self._loaded[repo]

    async def _load_overview(self, repo: GitRepository, sha: str) -> Overview | None:
        """None if the revision is small enough to be indexed in full."""
        tree = await repo.tree(sha)
        if len(tree) <= MOST_FILES_IN_FULL:
            return None
        ranked, tests = await asyncio.to_thread(_ranked_and_tests, tree)
        if len(ranked) <= MOST_FILES_IN_FULL:
            return None
        files = ranked + tests
        records, log = await both(self._records(repo, _OVERVIEW, files), self.log(repo, sha))
        return await asyncio.to_thread(Overview, files, records, log)

    async def _load_snapshot(self, repo: GitRepository, sha: str, files: Sequence[TreeEntry]) -> Snapshot:
        (code, passages), log = await both(self._load_files(repo, files), self.log(repo, sha))
        manifests = {file.path: file.oid for file in await repo.tree(sha) if is_manifest(file)}
        contents = dict(zip(manifests, await repo.read_blobs(list(manifests.values())), strict=True))
        return await asyncio.to_thread(Snapshot, code, passages, log, PathMap(code, repo.name, contents))

    async def _load_files(self, repo: GitRepository, files: Sequence[TreeEntry]) -> tuple[CodeIndex, PassageIndex]:
        ranked, tests = await asyncio.to_thread(_ranked_and_tests, files)
        code = await asyncio.to_thread(CodeIndex, ranked, await self._records(repo, _SOURCE, ranked))
        passages = await asyncio.to_thread(PassageIndex, tests, await self._records(repo, _PASSAGES, tests))
        return code, passages

    async def _records(self, repo: GitRepository, kind: _RecordKind, files: Sequence[TreeEntry]) -> list[bytes]:
        """A record for each file. Those that the store lacks are built and stored."""
        keys = [kind.key(file) for file in files]
        records = await asyncio.to_thread(self._store.get, keys)
        if missing := {key: file for key, file in zip(keys, files, strict=True) if key not in records}:
            notice = f"{WAIT_PREFIX}for {len(missing):,} files of {repo.name} to be indexed. Later tickets are quicker."
            async with waiting(notice if len(missing) > MOST_FILES_UNANNOUNCED else None), self._loaded[repo].building:
                records |= await self._build_records(repo, kind, missing)
        return [records[key] for key in keys]

    async def _build_records(
        self, repo: GitRepository, kind: _RecordKind, files: dict[str, TreeEntry]
    ) -> dict[str, bytes]:
        """Takes and returns them by their keys. Each step's files are read while those of the last are parsed."""

        async def read(step: list[str]) -> dict[str, bytes]:
            readable = [key for key in step if _is_small_enough(files[key])]
            contents = await repo.read_blobs([files[key].oid for key in readable])
            return dict.fromkeys(step, b"") | dict(zip(readable, contents, strict=True))

        def build(contents: dict[str, bytes]) -> dict[str, bytes]:
            built = {key: kind.build(files[key], content) for key, content in contents.items()}
            self._store.put(built)
            return built

        records = await asyncio.to_thread(self._store.get, list(files))  # the call ahead may have built some
        contents: dict[str, bytes] = {}
        for step in _steps({key: file for key, file in files.items() if key not in records}):
            contents, built = await both(read(step), asyncio.to_thread(build, contents))
            records |= built
        return records | await asyncio.to_thread(build, contents)

    async def _load_log(self, repo: GitRepository, revisions: str) -> CommitLog:
        """The store holds the pages, and a list of their keys for each log."""
        list_key = _history_key(repo, revisions)
        keys = (await asyncio.to_thread(self._store.get, [list_key])).get(list_key, b"").decode().splitlines()
        pages = await asyncio.to_thread(self._store.get, keys)
        if not keys or len(pages) < len(keys):
            listing = await repo.run("rev-list", "--parents", f"--max-count={MOST_COMMITS}", *revisions.split(), "--")
            shas_by_page = paginate(listing)
            keys = list(shas_by_page)
            pages = await asyncio.to_thread(self._store.get, keys)
            for key, shas in shas_by_page.items():
                if key not in pages:
                    output = await repo.run("log", *LOG_OPTIONS, stdin=b"\n".join([*shas, b""]))
                    pages[key] = await asyncio.to_thread(self._build_page, key, output, repo.shallow_commits())
            await asyncio.to_thread(self._store.put, {list_key: "\n".join(keys).encode()})
        return await asyncio.to_thread(CommitLog, [pages[key] for key in keys])

    def _build_page(self, key: str, output: bytes, boundary: frozenset[str]) -> bytes:
        page = page_record(output, boundary)
        self._store.put({key: page})
        return page


def _history_key(repo: GitRepository, revisions: str) -> str:
    """Includes the shallow boundary, since deepening a clone gives the same commit a longer history."""
    return f"log {revisions} {hash_key(' '.join(sorted(repo.shallow_commits())))}"


def _ranked_and_tests(tree: Sequence[TreeEntry]) -> tuple[list[TreeEntry], list[TreeEntry]]:
    ranked = [file for file in tree if role_of(file.path) in RANKED_ROLES]
    tests = [file for file in tree if role_of(file.path) is FileRole.TEST and _is_small_enough(file)]
    return ranked, tests


def _is_small_enough(file: TreeEntry) -> bool:
    return file.size <= (LARGEST_CODE if role_of(file.path) is FileRole.CODE else LARGEST_OTHER)


def _steps(files: dict[str, TreeEntry]) -> Iterator[list[str]]:
    """The files' keys, in batches of about STEP_BYTES."""
    step: list[str] = []
    size = 0
    for key, file in files.items():
        step.append(key)
        size += file.size
        if size > STEP_BYTES:
            yield step
            step, size = [], 0
    if step:
        yield step
