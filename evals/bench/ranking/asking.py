"""Asks about the commits behind a case: over MCP, directly, and by the BM25 baseline."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

import numpy as np

from agent.connect.servers import connect
from evals.bench.ranking.cases import BugCase, KnownFix, git_only_settings, scratch_repository
from servers.git.ranking.files.locator import Locator
from servers.git.ranking.index.keys import term_keys
from servers.git.ranking.index.scoring import KeyCounts
from servers.git.ranking.weight_files import RankingWeights, shipped_weights
from servers.git.repo.commits import commits_between
from servers.git.repo.repositories import Repositories
from servers.git.repo.repository import GitRepository
from servers.git.repo.revisions import commit_at
from servers.git.schema import Culprits, FindCommits
from servers.git.tools.diagnose import Diagnoser


def question(case: BugCase, rev: str) -> FindCommits:
    return FindCommits(title=case.title, report=case.body, revs=[rev])


async def known_fix(repo: GitRepository, case: BugCase) -> KnownFix:
    """For a case that has a fix. A ticket's customer runs its version, or else what was there on its date."""
    if case.fix:
        return case.fix
    assert case.fix_commit and case.later_commit
    theirs = await repo.resolve(f"refs/tags/{case.customer_tag}") if case.customer_tag else None
    if case.opened:
        theirs = await commit_at(repo, case.later_commit, int(case.opened.timestamp()))
    return KnownFix(
        customer_rev=theirs or case.base_commit,
        head_fixed=case.later_commit,
        head_unfixed=case.base_commit,
        fix_commits=[case.fix_commit],
    )


async def find_commits(case: BugCase, clones: Path, rev: str, heads: Sequence[str]) -> list[Culprits]:
    """The answer over MCP with HEAD at each of `heads`, in a repository that holds nothing later."""
    with scratch_repository(clones, case, heads[0]) as path:
        async with connect(git_only_settings(path)) as servers:
            answers = []
            for head in heads:
                (path / "refs/heads/main").write_text(f"{head}\n")
                answers.append(await servers.call(question(case, rev)))
            return answers


@asynccontextmanager
async def open_clone(
    case: BugCase, clones: Path, weights: RankingWeights | None = None
) -> AsyncIterator[tuple[GitRepository, Diagnoser]]:
    """The case's whole clone, and the tools over it with no MCP in between."""
    settings = git_only_settings()
    repo = GitRepository(case.repo.partition("/")[2], case.clone(clones), settings.env)
    diagnoser = Diagnoser(Repositories([repo]), settings.cache_dir, weights or shipped_weights())
    try:
        yield repo, diagnoser
    finally:
        diagnoser.close()
        await repo.close()


async def by_bm25(
    repo: GitRepository, locator: Locator, text: str, head: str, after: str | None
) -> list[tuple[str, float]]:
    """The baseline: the five commits after `after` and up to `head` whose messages best match the text."""
    log = await locator.log(repo, head)
    keys = np.unique(term_keys(text))
    scores = KeyCounts.by_row(log.messages, keys).bm25(np.ones(len(keys)), log.messages.lengths) * (log.sizes > 0)
    if after:
        among = log.positions(await commits_between(repo, after, head))
        scores[np.isin(np.arange(len(log)), among, invert=True)] = 0
    return [(log[at].sha, float(scores[at])) for at in np.argsort(-scores)[:5].tolist() if scores[at]]
