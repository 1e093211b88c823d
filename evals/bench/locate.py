"""How often locate_fault finds the file and the function that the real fix changed, beside plain BM25."""

import asyncio
import os
import re
import resource
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from math import log
from pathlib import Path

from agent.connect.servers import Servers, connect
from evals.bench.ranking.cases import BugCase, case_parser, git_only_settings, load_cases, scratch_repository
from evals.bench.ranking.file_scores import LocateOutcome, print_by_repository, print_calibration, print_row
from servers.common.settings import Settings
from servers.git.ranking.index.roles import FileRole, role_of
from servers.git.repo.repository import GitRepository, decode
from servers.git.schema import Located, LocateFault

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def main(argv: list[str]) -> int:
    parser = case_parser("bench locate", __doc__)
    parser.add_argument("--titles-only", action="store_true", help="leave out each report's body")
    parser.add_argument("--time", metavar="OWNER/NAME", help="instead, time the index on this repository's last case")
    arguments = parser.parse_args(argv)
    cases = load_cases(arguments.cases)
    if arguments.titles_only:
        cases = [case.model_copy(update={"body": ""}) for case in cases]
    if arguments.time and not (cases := [case for case in cases if case.repo == arguments.time]):
        parser.error(f"no case is from {arguments.time}")
    asyncio.run((_time if arguments.time else _compare)(cases, arguments.clones))
    return 0


async def _compare(cases: Sequence[BugCase], clones: Path) -> None:
    ours, baseline, seconds, bm25 = [], [], [], _Bm25()
    for case in cases:
        with scratch_repository(clones, case, case.base_commit) as path:
            outcome, warm = await _locate(case, path)
            ours.append(outcome)
            seconds.append(warm)
            baseline.append(LocateOutcome(case, await bm25.rank(case, path), None))
    print_by_repository(ours)
    print_row("all, by plain BM25", baseline)
    print_calibration(ours)
    print()
    _print_warm(seconds)


async def _time(cases: Sequence[BugCase], clones: Path) -> None:
    """Times the last case's first answer with and without an index on disk, then up to 50 warm answers."""
    *_, case = cases
    with tempfile.TemporaryDirectory() as cache, scratch_repository(clones, case, case.base_commit) as path:
        for state in ("no index", "the index on disk"):
            settings = Settings(env={"PATH": os.environ["PATH"], "TRIAGE_CACHE_DIR": cache}, repos=[str(path)])
            async with connect(settings) as servers:
                first, *warm = [(await _timed(servers, each))[1] for each in (case, *cases[:-1][-50:])]
            print(f"a new server with {state}: first answer in {first:.2f} s")
    _print_warm(warm)
    print(f"peak memory, with both servers: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")


async def _timed(servers: Servers, case: BugCase) -> tuple[Located, float]:
    began = time.perf_counter()
    found = await servers.call(LocateFault(title=case.title, report=case.body))
    return found, time.perf_counter() - began


def _print_warm(seconds: Sequence[float]) -> None:
    if seconds:
        print(f"warm answer: median {1000 * statistics.median(seconds):.0f} ms, slowest {1000 * max(seconds):.0f} ms")


async def _locate(case: BugCase, path: Path) -> tuple[LocateOutcome, float]:
    """The outcome for one case, and the seconds that it took once the index was loaded."""
    async with connect(git_only_settings(path)) as servers:
        await servers.call(LocateFault(title="load the index"))
        found, seconds = await _timed(servers, case)
    files = [each.path for each in found.locations]
    functions = [f"{each.path}::{name}" for each in found.locations for name in (each.function, *each.other_functions)]
    return LocateOutcome(case, files, functions, found.locations[0].confidence if files else 0), seconds


class _Bm25:
    """The baseline: BM25 of the whole report against whole code files, with identifiers split and tests left out."""

    def __init__(self) -> None:
        self._counts: dict[str, Counter[str]] = {}  # word counts by blob id; only the latest revision is kept

    async def rank(self, case: BugCase, path: Path) -> list[str]:
        repo = GitRepository(path.name, path, os.environ)
        files = [
            file
            for file in await repo.tree(case.base_commit)
            if role_of(file.path) in (FileRole.CODE, FileRole.AUXILIARY)
        ]
        new = [file.oid for file in files if file.oid not in self._counts]
        self._counts |= {oid: _words(decode(blob)) for oid, blob in zip(new, await repo.read_blobs(new), strict=True)}
        self._counts = {file.oid: self._counts[file.oid] for file in files}
        await repo.close()

        documents = {file.path: self._counts[file.oid] for file in files}
        lengths = {name: words.total() for name, words in documents.items()}
        mean = statistics.mean(lengths.values())
        scores = dict.fromkeys(documents, 0.0)
        for word, repeats in _words(f"{case.title} {case.body}").items():
            counts_by_file = {name: words[word] for name, words in documents.items() if word in words}
            rarity = log(1 + (len(documents) - len(counts_by_file) + 0.5) / (len(counts_by_file) + 0.5))
            for name, count in counts_by_file.items():
                scores[name] += repeats * rarity * count / (count + 1.2 * (0.25 + 0.75 * lengths[name] / mean))
        return sorted(scores, key=lambda name: -scores[name])[:10]


def _words(text: str) -> Counter[str]:
    return Counter(map(str.lower, _WORD.findall(text)))
