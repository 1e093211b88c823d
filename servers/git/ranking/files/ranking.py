"""Ranks the files of one or more repositories against a report, each with its likeliest parts and a confidence."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from heapq import nlargest
from itertools import islice
from typing import NamedTuple

import numpy as np

from servers.git.ranking.files.matches import ReportMatches
from servers.git.ranking.files.model import FileWeights, SignalValues
from servers.git.ranking.files.reasons import reasons
from servers.git.ranking.files.search import Search
from servers.git.ranking.index.keys import top_indices
from servers.git.schema import Location

MOST_FILES = 20
MOST_PARTS = 10  # of each file, and of the whole ranking
EXPLAINED_FILES = 3  # the rest get one reason each
MOST_REASONS = 3
LEAST_FUNCTION = 0.002  # a function with a lower probability is not listed
MOST_CONFIDENT = 0.97
WRONG_TEXT_SHARE = 0.7  # of the probability, for the catalogue behind a report about wording; set by judgment


class RankedPart(NamedTuple):
    name: str  # empty outside any definition
    start: int
    end: int
    line: int
    probability: float  # within its file
    is_function: bool


@dataclass(frozen=True)
class RankedFile:
    location: Location
    probability: float  # supposing that the fault is in one of the repositories
    parts: list[RankedPart]  # the one in `location` comes first
    oid: str


class _RepositoryScores:
    """The probability of each file and part of one repository."""

    def __init__(self, search: Search, weights: FileWeights) -> None:
        self.repo = search.repo
        self.matches = matches = ReportMatches(search.snapshot, search.query)
        measured = SignalValues.of(matches)
        within_file, self.files, self.odds = measured.weigh(weights)
        self.parts = np.zeros(matches.part_count)
        self.parts[measured.parts] = within_file

    def listed(self, most: int) -> list[int]:
        """The likeliest files, leaving out any that no word, name, frame or commit ties to the report."""
        matches = self.matches
        direct = matches.file_words.total(matches.weights) + matches.path_words.total(matches.weights)
        direct += matches.best_in_file(matches.named + matches.called)
        direct += matches.snapshot.to_files(matches.close_commits * 1.0)
        direct[matches.code.line_file[matches.quote_lines]] = 1
        direct[[position.file for position, _ in matches.trace_frames]] = 1
        direct[[position.file for positions in matches.mentions for position in positions]] = 1
        return [file for file in top_indices(self.files * (direct > 0), most).tolist() if direct[file]]

    def likeliest_parts(self, file: int) -> tuple[int, list[RankedPart]]:
        """The number of the part to show, and the file's likeliest parts with that one first.

        A stack frame or a cited line decides which part is shown, whatever the scores.
        """
        matches, code = self.matches, self.matches.code
        own = code.parts_of(file)
        parts = (own.start + top_indices(self.parts[own], MOST_PARTS)).tolist()
        positions = [position for position, _ in sorted(matches.trace_frames, key=lambda frame: frame.depth)]
        positions += [position for positions in matches.mentions for position in positions]
        cited = next((each for each in positions if each.file == file and (each.line or each.part is not None)), None)
        lines = self._best_lines(file)
        parts = [part for part in parts if code.part_counted_as.item(part) == part]  # no local definitions
        if cited:
            part = cited.part
            if part is None:
                part = code.line_part.item(code.first_line.item(file) + (cited.line or 1) - 1)
            parts = [part, *(other for other in parts if other != code.part_counted_as.item(part))]
            if cited.line:
                lines[part] = cited.line
        names = code.part_names(file)
        ranked = [
            RankedPart(
                name=names[part - own.start],
                start=code.part_start.item(part),
                end=code.part_end.item(part),
                line=lines.get(part) or code.part_start.item(part),
                probability=self.parts.item(code.part_counted_as.item(part)),
                is_function=bool(code.is_function.item(part)),
            )
            for part in parts
        ]
        return parts[0], ranked

    def _best_lines(self, file: int) -> dict[int, int]:
        """For each part, a line that the report quotes, or else the one with most of its words."""
        matches, code = self.matches, self.matches.code
        first, end = code.first_line[file : file + 2].tolist()
        chosen: dict[int, int] = {}
        for lines, scores in ((matches.lines, matches.line_match), (matches.quote_lines, matches.quote_strength)):
            start, stop = lines.searchsorted((first, end)).tolist()
            if start < stop:
                # In rising order of score, so that the best line of each part is written last.
                rising = lines[start:stop][(-scores[start:stop]).argsort(kind="stable")[::-1]]
                chosen.update(zip(code.line_part[rising].tolist(), (rising - first + 1).tolist(), strict=True))
        return chosen


def rank(searches: Sequence[Search], weights: FileWeights, most: int = MOST_FILES) -> list[RankedFile]:
    repositories = [_RepositoryScores(search, weights) for search in searches if search.snapshot.code.files]
    odds = sum(scored.odds for scored in repositories)
    files = [
        (float(scored.files[file]) * scored.odds / odds, scored, file)
        for scored in repositories
        for file in scored.listed(most)
    ]
    ranking = []
    for place, (probability, scored, file) in enumerate(sorted(files, key=lambda each: -each[0])[:most]):
        shown, parts = scored.likeliest_parts(file)
        entry = scored.matches.code.files[file]
        location = Location(
            repo=scored.repo,
            path=entry.path,
            function=parts[0].name or None,
            line=parts[0].line,
            confidence=round(min(probability * odds / (1 + odds), MOST_CONFIDENT), 2),
            reasons=list(islice(reasons(scored.matches, file, shown), MOST_REASONS if place < EXPLAINED_FILES else 1)),
        )
        ranking.append(RankedFile(location, probability, parts, entry.oid))
    _add_other_functions(ranking)
    return _with_wrong_text(searches, ranking)[:most]


def _with_wrong_text(searches: Sequence[Search], ranking: list[RankedFile]) -> list[RankedFile]:
    """Puts the catalogue first if the report is about the wording of one of its texts."""
    found = [(search.repo, search.wrong_text) for search in searches if search.wrong_text]
    if not found:
        return ranking
    repo, (file, line) = found[0]
    reason = "the report is about the wording of this text"
    location = Location(repo=repo, path=file.path, line=line, confidence=WRONG_TEXT_SHARE, reasons=[reason])
    part = RankedPart("", line, line, line, probability=1, is_function=False)
    reranked = [RankedFile(location, WRONG_TEXT_SHARE, [part], file.oid)]
    rest = 1 - WRONG_TEXT_SHARE
    for each in ranking:
        location = each.location.model_copy(update={"confidence": round(rest * each.location.confidence, 2)})
        reranked.append(replace(each, location=location, probability=rest * each.probability))
    return reranked


def _add_other_functions(ranking: Sequence[RankedFile]) -> None:
    """Adds the ten likeliest functions of the whole ranking to their files, since each file is listed only once."""
    chances: dict[tuple[int, str], float] = defaultdict(float)
    for at, each in enumerate(ranking):
        for part in each.parts:
            chances[at, part.name] += each.probability * part.probability * part.is_function
    for at, name in nlargest(MOST_PARTS, chances, key=chances.__getitem__):
        if chances[at, name] >= LEAST_FUNCTION and name != ranking[at].location.function:
            ranking[at].location.other_functions.append(name)
