"""Locates a report in one or more repositories: loads their indexes, ranks the files and adds excerpts of code."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from servers.common.cache import Memo
from servers.common.concurrency import unblocking
from servers.common.text.redact import redact_code
from servers.common.text.strings import shortened
from servers.git.ranking.files.model import FileWeights
from servers.git.ranking.files.ranking import MOST_FILES, RankedFile, rank
from servers.git.ranking.files.search import prepare_search
from servers.git.ranking.index.loader import IndexLoader
from servers.git.ranking.index.log import CommitLog
from servers.git.ranking.index.store import IndexStore
from servers.git.ranking.weight_files import RankingWeights
from servers.git.repo.repository import GitRepository, decode
from servers.git.schema import Excerpt, FaultCall, Location

EXCERPTED_FILES = 3
EXCERPT_LINES = 30
LONGEST_LINE = 200
SECRET_LINES = 120  # context that is redacted with an excerpt, in case the excerpt starts inside a private key
SMALL_SEARCH = 50_000  # indexed terms plus report characters; a smaller search is not worth a thread

Targets = Sequence[tuple[GitRepository, str]]  # each repository, and the SHA to read it at


class Locator:
    def __init__(self, cache_dir: Path, weights: RankingWeights) -> None:
        self._weights = FileWeights.from_names(weights.files)
        self._store = IndexStore(cache_dir / "code")
        self._index = IndexLoader(self._store)
        self._rankings: Memo[list[RankedFile]] = Memo(256)
        self._excerpts: Memo[Excerpt] = Memo(256)

    async def locate(self, targets: Targets, call: FaultCall[Any], limit: int) -> list[Location]:
        ranking = (await self.rank(targets, call, max(limit, MOST_FILES)))[:limit]
        repos = {repo.name: repo for repo, _ in targets}
        locations = [each.location for each in ranking]
        for at, each in enumerate(ranking[:EXCERPTED_FILES]):
            if at == 0 or each.probability >= ranking[0].probability / 10:
                code = await self._excerpt(repos[each.location.repo], each)
                locations[at] = each.location.model_copy(update={"code": code if code.text else None})
        return locations

    async def rank(self, targets: Targets, call: FaultCall[Any], most: int = MOST_FILES) -> list[RankedFile]:
        """The likeliest files, best first. A repeated question is answered from memory."""

        async def load_and_rank() -> list[RankedFile]:
            searches = [
                await prepare_search(self._index, repo, sha, call.title, call.report, call.frames)
                for repo, sha in targets
            ]
            size = len(call.report) + sum(search.snapshot.size for search in searches)
            return await unblocking(lambda: rank(searches, self._weights, most), small=size < SMALL_SEARCH)

        revisions = tuple((repo.name, sha) for repo, sha in targets)
        frames = tuple((frame.file, frame.line, frame.function) for frame in call.frames)
        return await self._rankings.get((revisions, call.title, call.report, frames, most), load_and_rank)

    async def log(self, repo: GitRepository, revisions: str) -> CommitLog:
        return await self._index.log(repo, revisions)

    def close(self) -> None:
        self._store.close()

    async def _excerpt(self, repo: GitRepository, ranked: RankedFile) -> Excerpt:
        """The whole function if it is short, and otherwise what surrounds the line."""
        part = ranked.parts[0]
        start = max(part.start, min(part.line - EXCERPT_LINES // 2, part.end - EXCERPT_LINES + 1))
        start = min(start, part.line)
        end = min(part.end, start + EXCERPT_LINES - 1)

        async def read() -> Excerpt:
            lines = decode((await repo.read_blobs([ranked.oid]))[0]).split("\n")
            before = min(start - 1, SECRET_LINES)
            redacted = redact_code("\n".join(lines[start - 1 - before : end + SECRET_LINES])).split("\n")
            shown = [
                shortened(line.rstrip(), LONGEST_LINE, mark="") for line in redacted[before : before + end - start + 1]
            ]
            return Excerpt(start=start, text="\n".join(shown).rstrip())

        return await self._excerpts.get((ranked.oid, start, end), read)
