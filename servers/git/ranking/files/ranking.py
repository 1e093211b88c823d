"""From a report and some revisions to a list of files, each with its likeliest functions and a confidence."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import islice
from typing import NamedTuple

import numpy as np

from servers.git.ranking.files.clues import Clues
from servers.git.ranking.files.model import Measurements, fitted_weights
from servers.git.ranking.files.reasons import reasons
from servers.git.ranking.files.search import Search
from servers.git.ranking.index.records import Part
from servers.git.ranking.index.snapshot import Snapshot
from servers.git.ranking.index.streams import best
from servers.git.schema import Location

MOST_FILES = 20
MOST_PARTS = 10  # of each file, and of the whole ranking
EXPLAINED_FILES = 3  # the rest get one reason each
MOST_REASONS = 3
LEAST_FUNCTION = 0.002  # a function with less probability is not worth its tokens
MOST_CONFIDENT = 0.97


class Span(NamedTuple):
    name: str  # empty outside any definition
    start: int
    end: int
    line: int
    probability: float  # within its file
    is_function: bool


@dataclass(frozen=True)
class Ranked:
    location: Location
    probability: float  # supposing that the fault is in one of the repositories
    parts: list[Span]  # the location's own first
    oid: str


class _Verdict:
    """One repository's probabilities."""

    def __init__(self, repo: str, snapshot: Snapshot, clues: Clues) -> None:
        self.repo = repo
        self.search = search = Search(snapshot, clues)
        measured = Measurements.of(search)
        within_file, self.files, self.odds = measured.weigh(fitted_weights())
        self.parts = np.zeros(search.parts)
        self.parts[measured.parts] = within_file

    def listed(self) -> list[int]:
        """The likeliest files, leaving out those with nothing that points at them."""
        search = self.search
        direct = search.file_words.total(search.weights) + search.path_words.total(search.weights)
        direct += search.best_in_file(search.named + search.called)
        direct += search.snapshot.to_files(search.close_commits * 1.0)
        direct[[place.file for place, _ in search.sightings]] = 1
        direct[[place.file for places in search.mentions for place in places]] = 1
        return [file for file in best(self.files * (direct > 0), MOST_FILES).tolist() if direct[file]]

    def spans(self, file: int) -> tuple[int, list[Span]]:
        """The part to show, and the likeliest parts from that one on. A frame or a cited line is taken as it is."""
        search, code = self.search, self.search.code
        first, end = code.first_part[file : file + 2].tolist()
        parts = (first + best(self.parts[first:end], MOST_PARTS)).tolist()
        places = [place for place, _ in sorted(search.sightings, key=lambda sighting: sighting.depth)]
        places += [place for places in search.mentions for place in places]
        pinned = next((each for each in places if each.file == file and (each.line or each.part is not None)), None)
        line = pinned.line if pinned else None
        if pinned:
            own = pinned.part if pinned.part is not None else code.line_part[code.first_line[file] + (line or 1) - 1]
            parts = [int(own), *(part for part in parts if part != code.part_holder[own])]
        lines = self._best_lines(file)
        spans = [
            Span(
                code.part_name(part),
                int(code.part_start[part]),
                int(code.part_end[part]),
                (line if part == parts[0] else None) or lines.get(part) or int(code.part_start[part]),
                float(self.parts[code.part_holder[part]]),
                bool(code.is_function[part]),
            )
            for part in parts
            if code.part_kind[part] != Part.LOCAL or (pinned and part == parts[0])
        ]
        return parts[0], spans

    def _best_lines(self, file: int) -> dict[int, int]:
        """For each part, a line that the report quotes, or else the one with most of its words."""
        search, code = self.search, self.search.code
        chosen: dict[int, int] = {}
        for lines, scores in ((search.lines, search.line_match), (search.quote_lines, search.quote_strength)):
            start, end = lines.searchsorted(code.first_line[file : file + 2])
            rising = lines[start:end][np.argsort(-scores[start:end], kind="stable")[::-1]]
            chosen.update(
                zip(code.line_part[rising].tolist(), (rising - code.first_line[file] + 1).tolist(), strict=True)
            )
        return chosen


def rank(snapshots: Sequence[tuple[str, Snapshot]], clues: Clues) -> list[Ranked]:
    verdicts = [_Verdict(repo, snapshot, clues) for repo, snapshot in snapshots if snapshot.code.files]
    odds = sum(verdict.odds for verdict in verdicts)
    files = [
        (float(verdict.files[file]) * verdict.odds / odds, verdict, file)
        for verdict in verdicts
        for file in verdict.listed()
    ]
    ranking = []
    for position, (probability, verdict, file) in enumerate(sorted(files, key=lambda each: -each[0])[:MOST_FILES]):
        part, spans = verdict.spans(file)
        entry = verdict.search.code.files[file]
        location = Location(
            repo=verdict.repo,
            path=entry.path,
            function=spans[0].name or None,
            line=spans[0].line,
            confidence=round(min(probability * odds / (1 + odds), MOST_CONFIDENT), 2),
            reasons=list(
                islice(reasons(verdict.search, file, part), MOST_REASONS if position < EXPLAINED_FILES else 1)
            ),
        )
        ranking.append(Ranked(location, probability, spans, entry.oid))
    _add_other_functions(ranking)
    return ranking


def _add_other_functions(ranking: Sequence[Ranked]) -> None:
    """A file is listed once, yet the ten likeliest functions are often in two or three files."""
    chances: dict[tuple[int, str], float] = defaultdict(float)
    for at, each in enumerate(ranking):
        for span in each.parts:
            chances[at, span.name] += each.probability * span.probability * span.is_function
    for at, name in nlargest(MOST_PARTS, chances, key=chances.__getitem__):
        if chances[at, name] >= LEAST_FUNCTION and name != ranking[at].location.function:
            ranking[at].location.other_functions.append(name)
