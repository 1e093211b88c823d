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
from servers.git.ranking.commits.candidate import CandidateCommit
from servers.git.ranking.commits.located_report import LikelyFunction, LocatedReport, distinctive_lines
from servers.git.ranking.commits.model import CommitModel, probabilities
from servers.git.ranking.commits.presence import named_shas
from servers.git.ranking.commits.shortlist import Shortlist
from servers.git.ranking.commits.window import ReleaseWindow
from servers.git.ranking.index.log import CommitLog
from servers.git.ranking.weight_files import RankingWeights
from servers.git.repo.blame import blame, ignored_commits
from servers.git.repo.commits import read_commit
from servers.git.repo.releases import first_of, releases_containing
from servers.git.repo.repository import decode
from servers.git.repo.revisions import Deployment
from servers.git.schema import Suspect

SHORTLIST = 20
BLAMED_FUNCTIONS = 2
BLAMED_COMMITS = 8000  # blame slows with every commit that it walks past; older ones are still judged by their diffs
BLAMED_LINES = 150  # on each side of a function's likeliest line
LEAST_CONFIDENCE = 0.02
DAY_SECONDS = 86_400

# Adjustments to a score, in log-odds, set by judgment because too few fitted cases show them.
NAMED_BONUS = 12  # the report or the fix gives its SHA
FAILING_LINE_BONUS = 2.5
CREATOR_PENALTY = 2  # it created the file, and another commit has edited the function since; doubled for a stack frame
ROOT_PENALTY = 1  # it is the repository's first commit
CHANGED_BY_FIX_BONUS = 2.5
WINDOW_BONUS = 2.5
TOO_LATE_PENALTY = 4


@dataclass(frozen=True, eq=False)
class CauseCandidate(CandidateCommit):
    age_days: float  # at the time of the customer's revision
    newer_candidates: int  # how many of the others changed the same file later
    blamed: dict[LikelyFunction, list[int]]  # the lines of each function that blame gives to it

    @cached_property
    def functions(self) -> list[LikelyFunction]:
        """Also those that blame gives to it, since blame follows code that has moved to another file."""
        changed = self.report.functions_changed(self.text.changes)
        if not self.blamed:
            return changed
        return [function for function in self.report.functions if function in changed or function in self.blamed]

    @property
    def created_the_file(self) -> bool:
        """Whether it created a located file. Judged by name, as the file may have moved since."""
        created = self.text.created_names
        return not self.commit.parents or any(basename(path) in created for path in self.files)

    def wrote_lines_removed_by(self, fix: CandidateCommit) -> bool:
        removed = distinctive_lines(line for change in fix.text.code for line in change.removed)
        return any(line.strip() in removed for change in self.text.code for line in change.added)


def blamed_for_function(candidate: CauseCandidate) -> float:
    return sum(
        function.probability * sqrt(len(lines) / (function.end - function.start + 1))
        for function, lines in candidate.blamed.items()
    )


def blamed_for_line(candidate: CauseCandidate) -> float:
    return sum(
        function.probability / (1 + min(abs(n - function.line) for n in lines))
        for function, lines in candidate.blamed.items()
    )


def still_there(candidate: CauseCandidate) -> float:
    """The share of its added lines that the customer still has. If all were replaced, it is not the cause."""
    sources = candidate.report.sources
    kept = [
        line in sources[change.path]
        for change in candidate.text.code
        if change.path in sources
        for line in map(str.strip, change.added[:200])
        if len(line) > 8
    ]
    return sum(kept) / len(kept) if kept else 0.5


def age(candidate: CauseCandidate) -> float:
    return log(30 + candidate.age_days)


def later_changes(candidate: CauseCandidate) -> float:
    return log1p(candidate.newer_candidates)


MODEL = CommitModel[CauseCandidate](
    "cause",
    (
        signals.located_file, signals.located_function, signals.subject_in_report, signals.phrases_in_message,
        signals.title_anywhere, signals.title_in_release_notes, signals.symptom_in_new_lines, signals.wrote_quoted_line,
        blamed_for_function, blamed_for_line, still_there,
    ),
    (signals.files_changed, age, later_changes),
)  # fmt: skip


async def cause_candidates(
    deployment: Deployment, history: CommitLog, report: LocatedReport, window: ReleaseWindow
) -> list[CauseCandidate]:
    """The commits worth scoring: those that match best, are blamed or are named. `history` is the customer's log."""
    repo = deployment.repo
    ignored = await ignored_commits(repo, deployment.sha, deployment.head)
    is_allowed = history.times <= window.reported_at
    if window.since_good:
        is_allowed &= np.isin(np.arange(len(history)), history.positions(window.since_good))
    among = np.flatnonzero(is_allowed)
    ages = np.maximum(0, history.times[0] - history.times) / DAY_SECONDS
    scores = -0.7 * np.log(30 + ages)
    scores[history.positions(window.likely)] += WINDOW_BONUS
    shortlist = Shortlist(history, report, merges={})
    promising = shortlist.promising(among, SHORTLIST, scores[among])
    blamed, _ = await both(_blame_functions(deployment, history, report, ignored), shortlist.diffs(repo, promising))
    named = [found.oid for found in await repo.read_objects(report.blamed_shas[:20]) if found]
    others = [at for at in history.positions([*blamed, *named]) if is_allowed[at]]
    candidates = []
    seen: Counter[str] = Counter()
    commits = await shortlist.read(repo, sorted({*promising, *others}), changelog_entries={})
    for at, each in commits.items():
        if each.commit.sha in ignored or each.is_cosmetic:
            continue
        files = shortlist.files[at]
        candidates.append(
            CauseCandidate(
                text=each,
                files=files,
                report=report,
                rarity=shortlist.rarity,
                age_days=ages.item(at),
                newer_candidates=min((seen[path] for path in files), default=0),
                blamed=blamed[each.commit.sha],
            )
        )
        seen.update(files)
    return candidates


async def _blame_functions(
    deployment: Deployment, history: CommitLog, report: LocatedReport, ignored: frozenset[str]
) -> defaultdict[str, dict[LikelyFunction, list[int]]]:
    since = int(history.times[BLAMED_COMMITS]) if len(history) > BLAMED_COMMITS else 0
    blamed: defaultdict[str, dict[LikelyFunction, list[int]]] = defaultdict(dict)

    async def blame_function(function: LikelyFunction) -> None:
        start, end = max(function.start, function.line - BLAMED_LINES), min(function.end, function.line + BLAMED_LINES)
        origins = await blame(deployment.repo, deployment.sha, function.path, start, end, ignored, since)
        for number, origin in enumerate(origins, start):
            if origin:
                blamed[origin.sha].setdefault(function, []).append(number)

    functions = [
        function for function in report.functions if function.probability >= report.functions[0].probability / 5
    ]
    await together(*map(blame_function, functions[:BLAMED_FUNCTIONS]))
    return blamed


async def rank_suspects(
    deployment: Deployment,
    candidates: Sequence[CauseCandidate],
    window: ReleaseWindow,
    fix: CandidateCommit | None,
    weights: RankingWeights,
    limit: int,
) -> list[Suspect]:
    outside_evidence = [_outside_evidence(each, window, fix) for each in candidates]
    scores = [
        MODEL.score(candidate, weights) + _prior(candidate, candidates) + sum(evidence.values())
        for candidate, evidence in zip(candidates, outside_evidence, strict=True)
    ]
    ranked = sorted(zip(probabilities(scores), candidates, outside_evidence, strict=True), key=lambda row: -row[0])
    least = LEAST_CONFIDENCE * min(1, 10 * ranked[0][0]) if ranked else 0
    kept = [
        (chance, candidate, evidence)
        for chance, candidate, evidence in ranked
        if (candidate.blamed and not candidate.created_the_file)
        or (chance >= least and _is_related(candidate, evidence))
    ]
    return await together(*(_suspect(deployment, window, *row) for row in kept[:limit]))


def _prior(candidate: CauseCandidate, candidates: Sequence[CauseCandidate]) -> float:
    """Lowers the commit that created a file, which matches any report about it, and raises one that edited the line."""
    if candidate.created_the_file:
        penalty = 0 if candidate.commit.parents else ROOT_PENALTY
        top = next(iter(candidate.report.functions), None)
        if top and any(top in each.blamed for each in candidates if each is not candidate):
            penalty += 2 * CREATOR_PENALTY if top.cited else CREATOR_PENALTY
        return -penalty
    edited_paths = {change.path for change in candidate.text.code if change.removed}
    for function, lines in candidate.blamed.items():
        if function.cited and function.line in lines and function.path in edited_paths:
            return FAILING_LINE_BONUS
    return 0


def _outside_evidence(
    candidate: CauseCandidate, window: ReleaseWindow, fix: CandidateCommit | None
) -> dict[str, float]:
    """What the report, the fix and the releases say about the commit: each reason, with its log-odds."""
    evidence: dict[str, float] = {}
    if candidate.commit.sha.startswith(candidate.report.blamed_shas):
        evidence["the report names it"] = NAMED_BONUS
    if fix and candidate.commit.sha.startswith(named_shas(fix.commit.message)):
        evidence["the fix names it"] = NAMED_BONUS
    elif fix and not candidate.created_the_file and candidate.wrote_lines_removed_by(fix):
        evidence["the fix replaces its lines"] = CHANGED_BY_FIX_BONUS
    if window.began_after and candidate.commit.sha in window.likely:
        evidence[f"came after {window.began_after.tag}, the last release not known to fail"] = WINDOW_BONUS
    if candidate.commit.sha in window.too_late:
        evidence["but the error was seen before it"] = -TOO_LATE_PENALTY
    return evidence


def _is_related(candidate: CauseCandidate, evidence: dict[str, float]) -> bool:
    """Whether anything ties it to the report. Being recent, or in the right release, is not enough."""
    return bool(
        candidate.files
        or candidate.blamed
        or candidate.shared_words
        or max(evidence.values(), default=0) == NAMED_BONUS
    )


async def _suspect(
    deployment: Deployment, window: ReleaseWindow, chance: float, candidate: CauseCandidate, evidence: dict[str, float]
) -> Suspect:
    repo, own = deployment.repo, deployment.release
    series = deployment.releases.series_for(own, (change.path for change in candidate.text.code))
    series = [each for each in series if not own or each.order <= own.order]
    release = first_of(await releases_containing(repo, candidate.commit.sha, series))
    lines = [
        f"last changed line {function.line} of {candidate.report.describe(function)}"
        for function in candidate.report.functions
        if function.line in candidate.blamed.get(function, ())
    ]
    if NAMED_BONUS not in evidence.values():
        chance *= candidate.report.support  # in a small repository some file always leads, however weak the match
    return Suspect(
        **dict((await read_commit(repo, candidate.commit.sha)).summary(repo)),
        confidence=round(min(max(chance, 0.01), 0.95), 2),
        reasons=[*candidate.reasons(lines[:1]), *evidence],
        release=release.tag if release else None,
        in_window=candidate.commit.sha in window.likely and await _worked_before(deployment, window, candidate),
    )


async def _worked_before(deployment: Deployment, window: ReleaseWindow, candidate: CauseCandidate) -> bool:
    """Whether the code at fault was there before the window. A new feature that never worked is no regression."""
    function = next(iter(candidate.report.functions), None)
    if not (window.began_after and function):
        return False
    name = re.split(r"\W+", function.name)[-1]
    for path in {
        function.path,
        *(change.old_path for change in candidate.text.changes if change.path == function.path),
    }:
        text = decode(await deployment.repo.read_file(window.began_after.sha, path) or b"")
        if text and re.search(rf"\b{name}\b", text):
            return True
    return False
