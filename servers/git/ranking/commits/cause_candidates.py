"""Picks and reads the commits that may have caused a fault. Only commits that the customer has are looked at."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from posixpath import basename

import numpy as np

from servers.common.concurrency import both, together
from servers.git.ranking.commits.candidate import CandidateCommit
from servers.git.ranking.commits.located_report import LikelyFunction, LocatedReport, distinctive_lines
from servers.git.ranking.commits.shortlist import Shortlist
from servers.git.ranking.commits.window import WINDOW_BONUS, ReleaseWindow
from servers.git.ranking.index.log import CommitLog
from servers.git.repo.blame import blame, ignored_commits
from servers.git.repo.revisions import Deployment

SHORTLIST = 20
BLAMED_FUNCTIONS = 2
BLAMED_COMMITS = 8000  # blame slows with every commit that it walks past; older ones are still judged by their diffs
BLAMED_LINES = 150  # on each side of a function's likeliest line
DAY_SECONDS = 86_400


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
    # The diffs are cached for `read`, while git blames.
    blamed, _ = await both(_blame_functions(deployment, history, report, ignored), shortlist.diffs(repo, promising))
    named = [found.oid for found in await repo.read_objects(report.named_causes[:20]) if found]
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
