"""Fits the weights that rank the commits that may have caused a report."""

from collections.abc import Sequence
from pathlib import Path

from evals.bench.ranking import asking
from evals.bench.ranking.cases import BugCase
from evals.bench.ranking.commit_scores import print_cause_table
from evals.fit.commit_models import FEWEST_CASES, CommitExample, commit_example, fitted_weights, held_out_scores
from servers.git.ranking.commits.suspects import MODEL, cause_candidates
from servers.git.ranking.commits.window import ReleaseWindow
from servers.git.ranking.weight_files import RankingWeights
from servers.git.repo.blame import blame, ignored_commits
from servers.git.repo.commits import read_commit, read_commits
from servers.git.repo.diffs import read_diffs
from servers.git.repo.repository import GitRepository

RECENT_SECONDS = 2 * 365 * 86_400  # the last commit to an older line is a poor stand-in for the cause
PENALTY = 0.5
NAMED_WEIGHT = 4  # a cause that developers named counts as this many inferred ones


async def fit_cause(cases: Sequence[BugCase], clones: Path, weights: RankingWeights) -> dict[str, dict[str, float]]:
    """The new weights by model, or nothing if too few cases have a cause. `weights` locate the code."""
    labelled = [(case, example) for case in cases if (example := await _example(case, clones, weights))]
    if len(labelled) < FEWEST_CASES:
        print(f"Kept the shipped weights for the cause: {len(labelled)} cases have one, and {FEWEST_CASES} are needed.")
        return {}
    examples = [example for _, example in labelled]
    groups: dict[str, list[list[bool]]] = {"named causes, held out": [], "inferred causes, held out": []}
    for (case, example), scores in zip(labelled, held_out_scores(MODEL, examples, PENALTY), strict=True):
        hits = example.right[(-scores).argsort()[:5]].tolist()
        groups[f"{'named' if case.introduced_by else 'inferred'} causes, held out"].append(hits)
    print_cause_table(groups)
    examples += [example for case, example in labelled if case.introduced_by] * (NAMED_WEIGHT - 1)
    return {MODEL.name: fitted_weights(MODEL, examples, PENALTY)}


async def _example(case: BugCase, clones: Path, weights: RankingWeights) -> CommitExample | None:
    async with asking.opened(case, clones, weights) as (repo, diagnoser):
        causes = case.introduced_by or await _inferred_cause(repo, case)
        if not causes:
            return None
        [(deployment, report)] = await diagnoser.located_reports(asking.question(case, case.base_commit))
        history = await diagnoser.locator.log(repo, case.base_commit)
        candidates = await cause_candidates(deployment, history, report, ReleaseWindow())
    return commit_example(MODEL, case, candidates, causes)


async def _inferred_cause(repo: GitRepository, case: BugCase) -> list[str]:
    """Few causes are named, so the rest are inferred: the newest commit among the lines that the real fix replaced."""
    if not case.fix:
        return []
    fix = await read_commit(repo, case.fix.fix_commits[0])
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
    base = await read_commit(repo, case.base_commit)
    commits = [commit for commit in await read_commits(repo, sorted(shas)) if commit.time <= base.time]
    return [max(commits, key=lambda commit: commit.time).sha] if commits else []
