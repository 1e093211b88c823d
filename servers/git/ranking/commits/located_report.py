"""A report in the form that commits are compared with: its terms, and the files and functions located for it."""

import re
from bisect import bisect, bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from statistics import median_low
from typing import Any, NamedTuple

import numpy as np

from servers.common.text.strings import shortened
from servers.git.ranking.commits.term_sets import LONGEST_TEXT, TermSet, sorted_keys, terms_of, token_runs
from servers.git.ranking.files.ranking import RankedFile
from servers.git.ranking.index.keys import Bools, Ints
from servers.git.repo.cache import cached_per_repository
from servers.git.repo.diffs import FileChange, Hunk
from servers.git.repo.repository import GitRepository, decode
from servers.git.schema import FaultCall

READ_FILES = 6
SHORTEST_DISTINCTIVE_LINE = 12
FEWEST_MARKS_OF_CODE = 3

_MARK_OF_CODE = re.compile(r"\w\(|\w_\w|\w::\w|[`=]")
_BLAMED_SHA = re.compile(
    r"\b(?:bisect|caus|introduc|regress|broke|culprit|since|first bad|start|began|after)"
    r"[^\n]{0,120}?\b([0-9a-f]{7,64})\b",
    re.IGNORECASE,
)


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
    def title_terms(self) -> TermSet:
        return terms_of(shortened(self.title, LONGEST_TEXT, mark=""))

    @cached_property
    def terms(self) -> TermSet:
        return terms_of(self.text)

    @cached_property
    def keys(self) -> Ints:
        """Its terms, sorted."""
        return sorted_keys(self.terms.singles)

    @cached_property
    def is_title_key(self) -> Bools:
        return np.array([key in self.title_terms.singles for key in self.keys.tolist()], np.bool_)

    @cached_property
    def is_technical(self) -> bool:
        """Whether it has code or a stack trace."""
        has_trace = any(function.cited for function in self.functions)
        return has_trace or len(_MARK_OF_CODE.findall(self.text)) >= FEWEST_MARKS_OF_CODE

    @cached_property
    def symptom_terms(self) -> TermSet:
        """The title's terms without the names of the located code, which any commit to that code would share."""
        topic = terms_of(" ".join(f"{function.path} {function.name}" for function in self.functions[:3]))
        return TermSet(self.title_terms.singles - topic.singles, frozenset())

    @cached_property
    def runs(self) -> frozenset[int]:
        return token_runs(self.text)

    @cached_property
    def named_causes(self) -> tuple[str, ...]:
        """The SHAs that the report calls a cause. Most others in a report only say which build was running."""
        return tuple(_BLAMED_SHA.findall(self.text))

    def quotes(self, lines: Iterable[str]) -> bool:
        """Whether the report holds one of these lines of code, as a Python traceback does."""
        return not self._lines.isdisjoint(map(str.strip, lines))

    @cached_property
    def _lines(self) -> frozenset[str]:
        return distinctive_lines(re.sub(r"^[\s>-]*(?:\d+ )?", "", line) for line in self.text.split("\n"))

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
        return [
            function
            for function in self.functions
            if (numbers := lines.get(function.path))
            and bisect_left(numbers, function.start) < bisect(numbers, function.end)
        ]


def distinctive_lines(lines: Iterable[str]) -> frozenset[str]:
    """Without their indentation. Short ones, which any code has, are left out."""
    return frozenset(line for line in map(str.strip, lines) if len(line) >= SHORTEST_DISTINCTIVE_LINE)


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
        shares = [max(part.probability for part in each.parts), *(part.probability for part in each.parts[1:])]
        path, total = each.location.path, max(1, sum(shares))
        cited = _cited_lines(call, path, [part.line for part in each.parts])
        functions += [
            LikelyFunction(
                path, part.name, part.start, part.end, part.line, each.probability * share / total, part.line in cited
            )
            for part, share in zip(each.parts, shares, strict=True)
        ]
    functions.sort(key=lambda function: -function.probability)
    sources = {each.location.path: await _read_source(repo, each.oid) for each in own[:READ_FILES]}
    files = {each.location.path: each.probability for each in own}
    support = min(1, ranking[0].location.confidence / ranking[0].probability) if ranking else 0
    return LocatedReport(call.title, call.report, files, functions, sources, support)


def _cited_lines(call: FaultCall[Any], path: str, lines: Sequence[int]) -> set[int | None]:
    """The file's lines that the call's frames give, and those of `lines` that a trace in its report does."""
    name = path.rpartition("/")[2]
    cited = {frame.line for frame in call.frames if frame.file.endswith(name)}
    if name in call.report:
        joints = ('", line ', ":", "(", ":line ")
        cited.update(line for line in lines for joint in joints if f"{name}{joint}{line}" in call.report)
    return cited


@cached_per_repository(128)
async def _read_source(repo: GitRepository, oid: str) -> DeployedFile:
    return DeployedFile(decode((await repo.read_blobs([oid]))[0]))
