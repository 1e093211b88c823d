"""A report in the form that commits are compared with: its terms, and the files and functions located for it."""

import re
from bisect import bisect, bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from statistics import median_low
from typing import Any, NamedTuple

import numpy as np

from servers.common.text.strings import shortened
from servers.git.ranking.files.ranking import RankedFile
from servers.git.ranking.index.keys import term_keys
from servers.git.ranking.index.log import CommitLog
from servers.git.repo.cache import cached_per_repository
from servers.git.repo.diffs import FileChange, Hunk
from servers.git.repo.repository import GitRepository, decode
from servers.git.schema import FaultCall

LONGEST_TEXT = 20_000
READ_FILES = 6
SMOOTHING_COMMITS = 1000  # added to every history, so that a word used twice in ten commits still counts as rare
ORDINARY_USES = 15  # of a word in that many commits. A shorter history cannot show that a word is any rarer
COMMON_WORDS = """add allow bad break broken bug case change code correct crash error expect fail failure fix get handle
    incorrect issue make new now problem raise remove result return set show support test try update use value work
    wrong"""
COMMON_WORD_RARITY = 0.3
SHORTEST_DISTINCTIVE_LINE = 12

_TOKEN = re.compile(r"\w+|[*/+\[<>]+")
_BLAMED_SHA = re.compile(
    r"\b(?:bisect|caus|introduc|regress|broke|culprit|since|first bad|start|began|after)"
    r"[^\n]{0,120}?\b([0-9a-f]{7,64})\b",
    re.IGNORECASE,
)


class TermSet(NamedTuple):
    terms: frozenset[int]
    pairs: frozenset[tuple[int, int]]  # of neighbouring terms


@lru_cache(maxsize=1024)
def words_of(text: str) -> TermSet:
    keys = term_keys(text).tolist()
    return TermSet(frozenset(keys), frozenset(pairwise(keys)))


def token_runs(text: str) -> frozenset[int]:
    """A hash of every four tokens in a row. Unlike search terms, tokens include numbers and operators."""
    tokens = _TOKEN.findall(shortened(text, LONGEST_TEXT, mark=""))
    return frozenset(map(hash, zip(tokens, tokens[1:], tokens[2:], tokens[3:], strict=False)))


class LikelyFunction(NamedTuple):
    """A function that may be at fault."""

    path: str
    name: str
    start: int
    end: int
    line: int
    probability: float
    cited: bool  # the line comes from a stack trace


class DeployedFile:
    """A file's lines at the customer's revision, without their indentation."""

    def __init__(self, text: str) -> None:
        self._lines = lines = [line.strip() for line in text.split("\n")]
        self._counts = Counter(lines)
        self._numbers = {line: number for number, line in enumerate(lines, 1) if self._counts[line] == 1}

    def __contains__(self, line: str) -> bool:
        return line in self._counts

    def line(self, number: int) -> str:
        return "".join(self._lines[number - 1 : number])

    def changed_lines(self, hunk: Hunk) -> list[int]:
        """The line numbers here that a hunk from another revision changes, found by lines that occur only once."""
        anchors = [
            (at, self._numbers[text])
            for at, line in enumerate(hunk.lines)
            if (text := line[1:].strip()) in self._numbers
        ]
        if not anchors:
            return []
        middle = median_low(number for _, number in anchors)
        anchors = [anchor for anchor in anchors if abs(anchor[1] - middle) <= len(hunk.lines) + 20]
        changed = [at for at, line in enumerate(hunk.lines) if line[0] != " "][:50]
        return [min(anchors, key=lambda anchor: abs(anchor[0] - at))[1] for at in changed]


@dataclass(frozen=True)
class LocatedReport:
    title: str
    body: str
    files: dict[str, float]  # the probability that each is at fault, likeliest first
    functions: Sequence[LikelyFunction]  # likeliest first
    sources: dict[str, DeployedFile]  # by path, for the files of those functions
    support: float = 1  # the chance that the report is about this code at all, which `files` takes for granted

    @property
    def probability(self) -> float:
        return sum(self.files.values())

    @cached_property
    def text(self) -> str:
        return f"{self.title}\n" + shortened(self.body, LONGEST_TEXT, mark="")

    @cached_property
    def title_words(self) -> TermSet:
        return words_of(shortened(self.title, LONGEST_TEXT, mark=""))

    @cached_property
    def words(self) -> TermSet:
        return words_of(self.text)

    @cached_property
    def symptom_words(self) -> TermSet:
        """The title's terms without the names of the located code, which any commit to that code would share."""
        topic = words_of(" ".join(f"{function.path} {function.name}" for function in self.functions[:3]))
        return TermSet(self.title_words.terms - topic.terms, frozenset())

    @cached_property
    def runs(self) -> frozenset[int]:
        return token_runs(self.text)

    @cached_property
    def blamed_shas(self) -> tuple[str, ...]:
        """The SHAs that the report calls a cause. Most others in a report only say which build was running."""
        return tuple(_BLAMED_SHA.findall(self.text))

    def quotes(self, lines: Iterable[str]) -> bool:
        """Whether the report holds one of these lines of code, as a Python traceback does."""
        return any(len(line) >= SHORTEST_DISTINCTIVE_LINE and line in self._lines for line in map(str.strip, lines))

    @cached_property
    def _lines(self) -> frozenset[str]:
        return frozenset(re.sub(r"^[\s>-]*(?:\d+ )?", "", line).strip() for line in self.text.split("\n"))

    def describe(self, function: LikelyFunction) -> str:
        """The function's name, with its path unless it is in the likeliest file."""
        if not function.name:
            return function.path
        return function.name if function.path == next(iter(self.files)) else f"{function.name} in {function.path}"

    def functions_changed(self, changes: Iterable[FileChange]) -> list[LikelyFunction]:
        """The located functions that have a changed line."""
        lines = {
            each.path: _changed_lines(self.sources[each.path], each) for each in changes if each.path in self.sources
        }
        changed = []
        for function in self.functions:
            numbers = lines.get(function.path, [])
            if bisect_left(numbers, function.start) < bisect(numbers, function.end):
                changed.append(function)
        return changed


@lru_cache(maxsize=1024)
def _changed_lines(source: DeployedFile, change: FileChange) -> list[int]:
    return sorted({line for hunk in change.hunks[:40] for line in source.changed_lines(hunk)})


async def read_located_report(
    repo: GitRepository, call: FaultCall[Any], ranking: Sequence[RankedFile]
) -> LocatedReport:
    """The report with those files and functions of `ranking` that are in this repository."""
    own = [each for each in ranking if each.location.repo == repo.name]
    functions = []
    for each in own[:READ_FILES]:
        # The first part may be first because of a stack frame, so it gets the highest share of any.
        shares = [max(span.probability for span in each.parts), *(span.probability for span in each.parts[1:])]
        for span, share in zip(each.parts, shares, strict=True):
            probability = each.probability * share / max(1, sum(shares))
            cited = _is_cited(call, each.location.path, span.line)
            functions.append(
                LikelyFunction(each.location.path, span.name, span.start, span.end, span.line, probability, cited)
            )
    functions.sort(key=lambda function: -function.probability)
    sources = {each.location.path: await _read_source(repo, each.oid) for each in own[:READ_FILES]}
    files = {each.location.path: each.probability for each in own}
    support = min(1, ranking[0].location.confidence / ranking[0].probability) if ranking else 0
    return LocatedReport(call.title, call.report, files, functions, sources, support)


def _is_cited(call: FaultCall[Any], path: str, line: int) -> bool:
    name = path.rpartition("/")[2]
    in_text = any(f"{name}{joint}{line}" in call.report for joint in ('", line ', ":", "(", ":line "))
    return in_text or any(frame.line == line and frame.file.endswith(name) for frame in call.frames)


@cached_per_repository(128)
async def _read_source(repo: GitRepository, oid: str) -> DeployedFile:
    return DeployedFile(decode((await repo.read_blobs([oid]))[0]))


class TermRarity:
    """A weight from 0 to 1 for each term: the fewer commit messages use it, the higher."""

    def __init__(self, log: CommitLog, terms: Iterable[int]) -> None:
        wanted = sorted(set(terms))
        document_frequency = log.tally(np.array(wanted, np.uint32)).document_frequency
        total = len(log) + SMOOTHING_COMMITS
        unseen = ORDINARY_USES * max(0, 1 - len(log) / SMOOTHING_COMMITS)
        weights: list[float] = (1 - np.log1p(document_frequency + unseen) / np.log(total)).tolist()
        self._weights = dict(zip(wanted, weights, strict=True))
        for term in words_of(COMMON_WORDS).terms & self._weights.keys():
            self._weights[term] = min(self._weights[term], COMMON_WORD_RARITY)

    def is_distinctive(self, term: int) -> bool:
        return self._weights[term] > COMMON_WORD_RARITY

    def total(self, terms: Iterable[int]) -> float:
        return sum(self._weights[term] ** 2 for term in terms)

    def share(self, of: TermSet, within: TermSet) -> float:
        """The weighted share of the terms of `of` that are in `within`. A very short text scores lower."""
        shared = of.terms & within.terms
        return self.total(shared) / (self.total(of.terms) + 0.5) if shared else 0

    def pairs(self, one: TermSet, other: TermSet) -> float:
        """The total weight of the pairs of neighbouring terms that two texts share."""
        return sum(self._weights[first] * self._weights[second] for first, second in one.pairs & other.pairs)
