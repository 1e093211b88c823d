"""Answers "where is the fault?" for one or more repositories."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from servers.git.locate.index import Index
from servers.git.locate.log import Log
from servers.git.locate.store import Store
from servers.git.locate.streams import Tally, best, joined, term_row
from servers.git.repository import Repository
from servers.git.schema import FaultCall, Location


class Locator:
    def __init__(self, cache_dir: Path) -> None:
        self._store = Store(cache_dir / "code")
        self._index = Index(self._store)

    async def locate(self, targets: Sequence[tuple[Repository, str]], call: FaultCall, limit: int) -> list[Location]:
        wanted = np.unique(joined([term_row(f"{call.title} {call.report}")])[:-1])
        found = []
        for repo, sha in targets:
            code = (await self._index.snapshot(repo, sha)).code
            hits = code.terms.find(wanted)
            tally = Tally(hits.which, code.line_part[hits.rows], len(wanted), len(code.symbol))
            scores = tally.bm25([np.ones(len(wanted))], code.part_length)[0]
            for part in best(scores, 50):
                path, line = code.files[code.part_file[part]].path, int(code.part_start[part])
                name = code.part_name(part) or None
                if scores[part] and all(path != other.path for other in found):
                    confidence = 0.5 / (1 + len(found))
                    found.append(Location(repo=repo.name, path=path, function=name, line=line, confidence=confidence))
        return found[:limit]

    async def span(self, repo: Repository, sha: str, path: str, line: int) -> tuple[int, int] | None:
        """The first and last line of the innermost function around a line."""
        code = (await self._index.snapshot(repo, sha)).code
        part = code.function_at(code.file_numbers[path], line) if path in code.file_numbers else None
        return None if part is None else (int(code.part_start[part]), int(code.part_end[part]))

    async def log(self, repo: Repository, sha: str) -> Log:
        return await self._index.log(repo, sha)

    def close(self) -> None:
        self._store.close()
