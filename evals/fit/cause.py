"""Fits the weights that rank the commits that may have caused a report."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from evals.bench.ranking import asking
from evals.bench.ranking.cases import BugCase
from evals.bench.ranking.commit_scores import CauseGuess, print_cause_table
from evals.fit.commit_models import FEWEST_CASES, CommitExample, commit_example, fitted_weights, held_out_scores
from servers.git.ranking.commits.cause_candidates import cause_candidates
from servers.git.ranking.commits.cause_model import CAUSE
from servers.git.ranking.commits.model import probabilities
from servers.git.ranking.commits.window import ReleaseWindow
from servers.git.ranking.weight_files import RankingWeights
from servers.git.repo.blame import blame, ignored_commits
from servers.git.repo.commits import read_commit, read_commits
from servers.git.repo.diffs import read_diffs
from servers.git.repo.repository import GitRepository

RECENT_SECONDS = 2 * 365 * 86_400  # the last commit to an older line is a poor stand-in for the cause
SHORT_HISTORY = 2000
PENALTY = 0.5
NAMED_WEIGHT = 4  # a cause that developers named counts as this many inferred ones


class _Labelled(NamedTuple):
    case: BugCase
    example: CommitExample
    support: float
    commits: int  # in the customer's history

    @property
    def groups(self) -> list[str]:
        kind = "applications" if self.case.later_commit else "others"
        groups = ["named" if self.case.introduced_by else f"inferred, {kind}"]
        return [*groups, f"under {SHORT_HISTORY:,} commits"] if self.commits < SHORT_HISTORY else groups


async def fit_cause(cases: Sequence[BugCase], clones: Path, weights: RankingWeights) -> dict[str, dict[str, float]]:
    """The new weights by model, or nothing if too few cases have a cause. `weights` locate the code."""
    labelled = [each for case in cases if (each := await _labelled(case, clones, weights))]
    if len(labelled) < FEWEST_CASES:
        print(f"Kept the shipped weights for the cause: {len(labelled)} cases have one, and {FEWEST_CASES} are needed.")
        return {}
    examples = [each.example for each in labelled]
    groups = defaultdict(list)
    for each, scores in zip(labelled, held_out_scores(CAUSE, examples, PENALTY), strict=True):
        hits = each.example.right[(-scores).argsort()[:5]].tolist()
        confidence = each.support * max(probabilities(scores.tolist()), default=0)
        for group in each.groups:
            groups[group].append(CauseGuess(hits, confidence))
    print("Causes, with each repository held out")
    print_cause_table(groups)
    examples += [each.example for each in labelled if each.case.introduced_by] * (NAMED_WEIGHT - 1)
    return {CAUSE.name: fitted_weights(CAUSE, examples, PENALTY)}


async def _labelled(case: BugCase, clones: Path, weights: RankingWeights) -> _Labelled | None:
    async with asking.open_clone(case, clones, weights) as (repo, diagnoser):
        fix = await asking.known_fix(repo, case) if case.has_fix else None
        rev = fix.customer_rev if fix and case.later_commit else case.base_commit
        causes = case.introduced_by or (await _inferred_cause(repo, case, fix.fix_commits[0], rev) if fix else [])
        if not causes:
            return None
        [(deployment, report)] = await diagnoser.located_reports(asking.question(case, rev))
        history = await diagnoser.locator.log(repo, rev)
        candidates = await cause_candidates(deployment, history, report, ReleaseWindow())
    return _Labelled(case, commit_example(CAUSE, case, candidates, causes), report.support, len(history))


async def _inferred_cause(repo: GitRepository, case: BugCase, fix_sha: str, rev: str) -> list[str]:
    """Few causes are named, so the rest are inferred: the newest commit among the lines that the real fix replaced."""
    fix = await read_commit(repo, fix_sha)
    since = fix.time - RECENT_SECONDS
    ignored = await ignored_commits(repo, fix.sha)
    shas: set[str] = set()
    for change in (await read_diffs(repo, [fix.sha], case.gold_files))[fix.sha].files[:2]:
        replaced = [
            hunk.old_start + at
            for hunk in change.hunks
            for at, line in enumerate(line for line in hunk.lines if line[0] != "+")
            if line[0] == "-" and len(line[1:].strip()) > 3
        ]
        if 0 < len(replaced) <= 30:
            origins = await blame(repo, fix.parents[0], change.old_path, replaced[0], replaced[-1], ignored, since)
            shas |= {origin.sha for line in replaced if (origin := origins[line - replaced[0]])}
    base = await read_commit(repo, rev)
    commits = [commit for commit in await read_commits(repo, sorted(shas)) if commit.time <= base.time]
    return [max(commits, key=lambda commit: commit.time).sha] if commits else []
