"""How high find_commits ranks the commit that a project's developers named as a bug's cause, beside plain BM25."""

from collections.abc import Sequence
from pathlib import Path

from evals.bench import _commits
from evals.bench._cases import BugCase
from servers.git.ranking.commits.suspects import MODEL, CauseCandidate, cause_candidates
from servers.git.ranking.commits.window import ReleaseWindow
from servers.git.repo.blame import blame, ignored_commits
from servers.git.repo.commits import read_commit, read_commits
from servers.git.repo.diffs import read_diffs
from servers.git.repo.repository import GitRepository

RECENT_SECONDS = 2 * 365 * 86_400  # an older line's last author is a poor stand-in for the cause
NAMED_WEIGHT = 4  # a cause that developers named counts as this many inferred ones


def main(argv: list[str]) -> int:
    return _commits.run("cause", __doc__, argv, _compare, _refit)


async def _compare(cases: list[BugCase], clones: Path) -> None:
    ours, baseline, confident = [], [], []
    for case in cases:
        if case.introduced_by:
            [answer] = await _commits.find_commits(case, clones, case.base_commit, [case.base_commit])
            ours.append([suspect.sha in case.introduced_by for suspect in answer.suspects])
            confident += [
                hit for hit, suspect in zip(ours[-1], answer.suspects, strict=True) if suspect.confidence >= 0.5
            ]
            async with _commits.opened(case, clones) as (repo, diagnoser):
                best = await _commits.by_bm25(repo, diagnoser.locator, case.title, case.base_commit, None)
            baseline.append([sha in case.introduced_by for sha, _ in best])
    _print_table({"find_commits": ours, "BM25 of the messages": baseline})
    print(f"\nOf {len(confident)} suspects with a confidence of 0.5 or more, {sum(confident)} were right.")


async def _refit(cases: list[BugCase], clones: Path) -> None:
    labelled = [(case, found) for case in cases if (found := await shortlist(case, clones))]
    fit_examples([(case, _commits.example(MODEL, case, *found)) for case, found in labelled])


def fit_examples(labelled: Sequence[tuple[BugCase, _commits.Example]]) -> None:
    examples = [each for _, each in labelled]
    groups: dict[str, list[list[bool]]] = {"named causes, held out": [], "inferred causes, held out": []}
    for (case, each), chances in zip(labelled, _commits.held_out(MODEL, examples), strict=True):
        hits = each.right[(-chances).argsort()[:5]].tolist()
        groups[f"{'named' if case.introduced_by else 'inferred'} causes, held out"].append(hits)
    _print_table(groups)
    examples += [each for case, each in labelled if case.introduced_by] * (NAMED_WEIGHT - 1)
    _commits.save(MODEL, _commits.fit(MODEL, examples))


async def shortlist(case: BugCase, clones: Path) -> tuple[list[CauseCandidate], list[str]] | None:
    """The commits that would be weighed, and the right ones."""
    async with _commits.opened(case, clones) as (repo, diagnoser):
        causes = case.introduced_by or await _inferred_cause(repo, case)
        if not causes:
            return None
        [(deployment, report)] = await diagnoser.located_reports(_commits.question(case, case.base_commit))
        return await cause_candidates(
            deployment, await diagnoser.locator.log(repo, case.base_commit), report, ReleaseWindow()
        ), causes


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


def _print_table(groups: dict[str, list[list[bool]]]) -> None:
    """Each case gives, for each of at most five suspects in order, whether it is right."""
    print(f"{'':28}{'cases':>6}{'MRR':>8}{'first':>8}{'top five':>10}")
    for name, cases in groups.items():
        if cases:
            ranks = [hits.index(True) + 1 for hits in cases if any(hits)]
            mrr, first, listed = (
                count / len(cases) for count in (sum(1 / r for r in ranks), ranks.count(1), len(ranks))
            )
            print(f"{name:28}{len(cases):6}{mrr:8.3f}{first:8.0%}{listed:10.0%}")
