"""Loads a revision from the store, and builds what is missing in short steps, so that it can always be cancelled."""

import asyncio
from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

from servers.common.cache import Memo
from servers.common.deadline import still_working
from servers.git.ranking.index.corpus import CodeIndex, PassageIndex
from servers.git.ranking.index.deployed import PathMap, is_manifest
from servers.git.ranking.index.keys import hash_key
from servers.git.ranking.index.log import LOG_OPTIONS, MOST_COMMITS, CommitLog, page_record, paginate
from servers.git.ranking.index.records import passage_record, source_record
from servers.git.ranking.index.roles import FileRole, role_of, suffix_of
from servers.git.ranking.index.snapshot import Snapshot
from servers.git.ranking.index.store import IndexStore
from servers.git.repo.repository import GitRepository, TreeEntry

LARGEST_CODE = 4 << 20  # a larger file is ranked by its path and history alone
LARGEST_OTHER = 256 << 10  # and a larger resource or test is data
STEP_BYTES = 1 << 20
FILES_IN_MEMORY = 16_000


class IndexLoader:
    def __init__(self, store: IndexStore) -> None:
        self._store = store
        self._loaded: WeakKeyDictionary[GitRepository, tuple[Memo[Snapshot], Memo[CommitLog]]] = WeakKeyDictionary()
        self._building = asyncio.Lock()  # a revision that waits its turn finds most of its files done

    async def snapshot(self, repo: GitRepository, sha: str) -> Snapshot:
        snapshots, _ = await self._memory(repo, sha)
        return await snapshots.get(_history_key(repo, sha), lambda: self._load_snapshot(repo, sha))

    async def log(self, repo: GitRepository, sha: str) -> CommitLog:
        _, logs = await self._memory(repo, sha)
        return await logs.get(_history_key(repo, sha), lambda: self._load_log(repo, sha))

    async def _memory(self, repo: GitRepository, sha: str) -> tuple[Memo[Snapshot], Memo[CommitLog]]:
        """Each repository keeps its own revisions in memory, and a small one keeps more of them."""
        if repo not in self._loaded:
            revisions = 2 + FILES_IN_MEMORY // (len(await repo.tree(sha)) + 1000)
            self._loaded.setdefault(repo, (Memo(revisions), Memo(revisions)))
        return self._loaded[repo]

    async def _load_snapshot(self, repo: GitRepository, sha: str) -> Snapshot:
        (code, passages), log = await asyncio.gather(self._load_files(repo, sha), self.log(repo, sha))
        manifests = {file.path: file.oid for file in await repo.tree(sha) if is_manifest(file)}
        contents = dict(zip(manifests, await repo.read_blobs(list(manifests.values())), strict=True))
        return await asyncio.to_thread(Snapshot, code, passages, log, PathMap(code, repo.name, contents))

    async def _load_files(self, repo: GitRepository, sha: str) -> tuple[CodeIndex, PassageIndex]:
        ranked, others = await asyncio.to_thread(_sort_files, await repo.tree(sha))
        records = await self._records(repo, ranked | others)
        return (
            await asyncio.to_thread(CodeIndex, list(ranked), [records[name] for name in ranked.values()]),
            await asyncio.to_thread(PassageIndex, list(others), [records[name] for name in others.values()]),
        )

    async def _records(self, repo: GitRepository, names: dict[TreeEntry, str]) -> dict[str, bytes]:
        records = await asyncio.to_thread(self._store.get, list(names.values()))
        for step in _steps({name: file for file, name in names.items() if name not in records}):
            async with self._building:
                records |= await asyncio.to_thread(self._store.get, list(step))
                missing = {name: file for name, file in step.items() if name not in records}
                readable = [file.oid for file in missing.values() if _is_readable(file)]
                contents = dict(zip(readable, await repo.read_blobs(readable), strict=True))
                records |= await asyncio.to_thread(self._build_records, missing, contents)
            still_working()
        return records

    def _build_records(self, files: dict[str, TreeEntry], contents: dict[str, bytes]) -> dict[str, bytes]:
        records = {}
        for name, file in files.items():
            content = contents[file.oid] if _is_readable(file) else b""
            is_passages = name.startswith("passages")
            records[name] = passage_record(content) if is_passages else source_record(content, suffix_of(file.path))
        self._store.put(records)
        return records

    async def _load_log(self, repo: GitRepository, sha: str) -> CommitLog:
        contents = _history_key(repo, sha)
        names = (await asyncio.to_thread(self._store.get, [contents])).get(contents, b"").decode().splitlines()
        pages = await asyncio.to_thread(self._store.get, names)
        if not names or len(pages) < len(names):
            shas = paginate(await repo.run("rev-list", "--parents", f"--max-count={MOST_COMMITS}", sha, "--"))
            names = list(shas)
            pages = await asyncio.to_thread(self._store.get, names)
            for name in names:
                if name not in pages:
                    output = await repo.run("log", *LOG_OPTIONS, stdin=b"\n".join([*shas[name], b""]))
                    pages[name] = await asyncio.to_thread(self._build_page, name, output, repo.shallow_commits())
            await asyncio.to_thread(self._store.put, {contents: "\n".join(names).encode()})
        return await asyncio.to_thread(CommitLog, [pages[name] for name in names])

    def _build_page(self, name: str, output: bytes, boundary: frozenset[str]) -> bytes:
        page = page_record(output, boundary)
        self._store.put({name: page})
        return page


def _history_key(repo: GitRepository, sha: str) -> str:
    """Deepening a shallow clone gives the same commit a longer history."""
    return f"log {sha} {hash_key(' '.join(sorted(repo.shallow_commits())))}"


def _sort_files(tree: Sequence[TreeEntry]) -> tuple[dict[TreeEntry, str], dict[TreeEntry, str]]:
    """The files that are ranked and those that only lead to them, each with the key of its record."""
    ranked, others = {}, {}
    for file in tree:
        if (role := role_of(file.path)) is None:
            continue
        if role.is_ranked:
            ranked[file] = f"source {file.oid} {suffix_of(file.path)}"
        elif role is FileRole.TEST and _is_readable(file):
            others[file] = f"passages {file.oid}"
    return ranked, others


def _is_readable(file: TreeEntry) -> bool:
    return file.size <= (LARGEST_CODE if role_of(file.path) is FileRole.CODE else LARGEST_OTHER)


def _steps(files: dict[str, TreeEntry]) -> Iterator[dict[str, TreeEntry]]:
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
