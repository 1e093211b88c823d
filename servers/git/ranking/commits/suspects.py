"""Ranks the commits that may have caused a fault. Only commits that the customer has are looked at."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log, log1p, sqrt
from posixpath import basename

import numpy as np

from servers.common.concurrency import both, together
from servers.git.ranking.commits import signals
from servers.git.ranking.commits.candidate import Candidate, is_cosmetic
from servers.git.ranking.commits.fault import Fault, Place
from servers.git.ranking.commits.holding import named_shas
from servers.git.ranking.commits.model import Model, probabilities
from servers.git.ranking.commits.shortlist import Shortlist
from servers.git.ranking.commits.window import Window
from servers.git.ranking.index.log import Log
from servers.git.repo.blame import blame, ignored_commits
from servers.git.repo.commits import read_commit
from servers.git.repo.releases import first_of, releases_holding
from servers.git.repo.repository import decode
from servers.git.repo.revisions import Deployment
from servers.git.schema import Suspect

SHORTLIST = 20
BLAMED_PLACES = 2
BLAMED_COMMITS = 8000  # blame slows with every commit that it walks past; older ones are still judged by their diffs
BLAMED_LINES = 150
LEAST_CONFIDENCE = 0.02
DAY_SECONDS = 86_400

# What the fitted cases are too few to teach, in log-odds.
NAMED_BONUS = 12
FAILING_LINE_BONUS = 2.5
AUTHOR_PENALTY = 2  # doubled at a stack frame, where it also gains most from having written every line
ROOT_PENALTY = 1
CHANGED_BY_FIX_BONUS = 2.5
WINDOW_BONUS = 2.5
TOO_LATE_PENALTY = 4


@dataclass(frozen=True)
class Accused(Candidate):
    age_days: float  # when the customer's revision was made
    newer_rivals: int  # how many of the others changed the same file later
    blamed: dict[Place, list[int]]  # the lines that are still its own

    @cached_property
    def places(self) -> list[Place]:
        """Blame follows code that has since moved to another file."""
        changed = self.fault.places_changed(self.changes)
        return [place for place in self.fault.places if place in changed or place in self.blamed]

    @property
    def is_author(self) -> bool:
        """Whether it created a located file. Judged by name, as the file may have moved since."""
        created = {basename(change.path) for change in self.changes if not change.old_oid.strip("0")}
        return not self.commit.parents or not created.isdisjoint(map(basename, self.files))


def blamed_for_function(c: Accused) -> float:
    return sum(
        place.probability * sqrt(len(lines) / (place.end - place.start + 1)) for place, lines in c.blamed.items()
    )


def blamed_for_line(c: Accused) -> float:
    return sum(place.probability / (1 + min(abs(n - place.line) for n in lines)) for place, lines in c.blamed.items())


def still_there(c: Accused) -> float:
    """A commit whose lines have all been replaced since is no longer the cause."""
    added = [(change.path, line.strip()) for change in c.code for line in change.added[:200] if len(line.strip()) > 8]
    kept = [line in c.fault.sources[path] for path, line in added if path in c.fault.sources]
    return sum(kept) / len(kept) if kept else 0.5


def age(c: Accused) -> float:
    return log(30 + c.age_days)


def later_changes(c: Accused) -> float:
    return log1p(c.newer_rivals)


MODEL = Model[Accused](
    "cause",
    (
        signals.located_file, signals.located_function, signals.subject_in_report, signals.phrases_in_message,
        signals.title_anywhere, signals.title_in_release_notes, signals.symptom_in_new_lines, signals.wrote_quoted_line,
        blamed_for_function, blamed_for_line, still_there,
    ),
    (signals.files_changed, age, later_changes),
)  # fmt: skip


async def accuse(deployment: Deployment, history: Log, fault: Fault, window: Window) -> list[Accused]:
    """The commits worth weighing. `history` is the customer's."""
    repo = deployment.repo
    ignored = await ignored_commits(repo, deployment.sha, deployment.head)
    allowed = window.since_good
    among = np.array(sorted(_positions(history, allowed)), np.intp) if allowed else np.arange(len(history))
    ages = np.maximum(0, history.times[0] - history.times) / DAY_SECONDS
    promise = -0.7 * np.log(30 + ages)
    promise[_positions(history, window.likely)] += WINDOW_BONUS
    shortlist = Shortlist(history, fault, {})
    promising = shortlist.promising(among, SHORTLIST, promise[among])
    blamed, _ = await both(_blame_places(deployment, history, fault, ignored), shortlist.diffs(repo, promising))
    named = [found.oid for found in await repo.read_objects(fault.blamed_shas[:20]) if found]
    others = _positions(history, [sha for sha in (*blamed, *named) if not allowed or sha in allowed])
    accused = []
    seen: Counter[str] = Counter()
    positions = sorted({*promising, *others})
    for each in await shortlist.read(repo, positions):
        if each.commit.sha not in ignored and not is_cosmetic(each):
            days = max(0, int(history.times[0]) - each.commit.time) / DAY_SECONDS
            rivals = min((seen[path] for path in each.files), default=0)
            accused.append(each.extended(Accused, age_days=days, newer_rivals=rivals, blamed=blamed[each.commit.sha]))
            seen.update(each.files)
    return accused


def _positions(history: Log, shas: Sequence[str] | frozenset[str]) -> list[int]:
    return [position for sha in shas if (position := history.position(sha)) is not None]


async def _blame_places(
    deployment: Deployment, history: Log, fault: Fault, ignored: frozenset[str]
) -> defaultdict[str, dict[Place, list[int]]]:
    since = int(history.times[BLAMED_COMMITS]) if len(history) > BLAMED_COMMITS else 0
    blamed: defaultdict[str, dict[Place, list[int]]] = defaultdict(dict)

    async def blame_place(place: Place) -> None:
        start, end = max(place.start, place.line - BLAMED_LINES), min(place.end, place.line + BLAMED_LINES)
        origins = await blame(deployment.repo, deployment.sha, place.path, start, end, ignored, since)
        for number, origin in enumerate(origins, start):
            if origin:
                blamed[origin.sha].setdefault(place, []).append(number)

    places = [place for place in fault.places if place.probability >= fault.places[0].probability / 5]
    await together(*map(blame_place, places[:BLAMED_PLACES]))
    return blamed


async def rank_suspects(
    deployment: Deployment, accused: Sequence[Accused], window: Window, fix: Candidate | None, limit: int
) -> list[Suspect]:
    testimony = [_testimony(each, window, fix) for each in accused]
    scores = [
        MODEL.score(c) + prior(c, accused) + sum(said.values()) for c, said in zip(accused, testimony, strict=True)
    ]
    ranked = sorted(zip(probabilities(scores), accused, testimony, strict=True), key=lambda row: -row[0])
    least = LEAST_CONFIDENCE * min(1, 10 * ranked[0][0]) if ranked else 0
    kept = [
        (chance, c, said)
        for chance, c, said in ranked
        if (c.blamed and not c.is_author) or (chance >= least and _is_related(c, said))
    ]
    return await together(*(_suspect(deployment, window, *row) for row in kept[:limit]))


def prior(c: Accused, rivals: Sequence[Accused]) -> float:
    """Whoever wrote a whole file matches every report about it. A later edit to the function says far more."""
    if c.is_author:
        edited = [
            place for place in c.fault.places[:1] if any(place in each.blamed for each in rivals if each is not c)
        ]
        return -sum(AUTHOR_PENALTY * (1 + place.cited) for place in edited) - ROOT_PENALTY * (not c.commit.parents)
    replaced = {change.path for change in c.code if change.removed}
    failing = (place.cited and place.line in lines and place.path in replaced for place, lines in c.blamed.items())
    return FAILING_LINE_BONUS * any(failing)


def _testimony(c: Accused, window: Window, fix: Candidate | None) -> dict[str, float]:
    """What is known of the commit from outside its own text, each with its weight."""
    said: dict[str, float] = {}
    if c.commit.sha.startswith(c.fault.blamed_shas):
        said["the report names it"] = NAMED_BONUS
    if fix and c.commit.sha.startswith(named_shas(fix.commit.message)):
        said["the fix names it"] = NAMED_BONUS
    elif fix and not c.is_author and c.wrote(line for change in fix.code for line in change.removed):
        said["the fix replaces its lines"] = CHANGED_BY_FIX_BONUS
    if window.began_after and c.commit.sha in window.likely:
        said[f"came after {window.began_after.tag}, the last release not known to fail"] = WINDOW_BONUS
    if c.commit.sha in window.too_late:
        said["but the error was seen before it"] = -TOO_LATE_PENALTY
    return said


def _is_related(c: Accused, said: dict[str, float]) -> bool:
    """Being recent, or in the right release, is not enough to be named."""
    return bool(c.files or c.blamed or c.shared_words or max(said.values(), default=0) == NAMED_BONUS)


async def _suspect(
    deployment: Deployment, window: Window, chance: float, c: Accused, said: dict[str, float]
) -> Suspect:
    repo, own = deployment.repo, deployment.release
    line = deployment.releases.line_for(own, (change.path for change in c.code))
    line = [each for each in line if not own or each.order <= own.order]
    release = first_of(await releases_holding(repo, c.commit.sha, line))
    lines = [
        f"last changed line {place.line} of {c.fault.describe(place)}"
        for place in c.fault.places
        if place.line in c.blamed.get(place, ())
    ]
    return Suspect(
        **dict((await read_commit(repo, c.commit.sha)).summary(repo)),
        confidence=round(min(max(chance, 0.01), 0.95), 2),
        reasons=[*c.reasons(lines[:1]), *said],
        release=release.tag if release else None,
        in_window=c.commit.sha in window.likely and await _worked_before(deployment, window, c),
    )


async def _worked_before(deployment: Deployment, window: Window, c: Accused) -> bool:
    """Whether the code at fault was there before the window. A new feature that never worked is no regression."""
    place = next(iter(c.fault.places), None)
    if not (window.began_after and place):
        return False
    name = re.split(r"\W+", place.name)[-1]
    for path in {place.path, *(change.old_path for change in c.changes if change.path == place.path)}:
        text = decode(await deployment.repo.read_file(window.began_after.sha, path) or b"")
        if text and re.search(rf"\b{name}\b", text):
            return True
    return False
