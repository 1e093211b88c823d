"""What the cause and fix benchmarks share: their arguments, the call, the baseline and the fitting."""

import argparse
import asyncio
import json
import os
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from agent.connect.servers import connect
from evals.bench._cases import BugCase, load_cases, scratch_repository
from evals.bench._fitting import fit_choice
from servers.common.settings import Settings
from servers.git.ranking.commits.candidate import CandidateCommit
from servers.git.ranking.commits.model import CommitModel
from servers.git.ranking.files.locator import Locator
from servers.git.ranking.index.keys import Bools, Floats
from servers.git.repo.commits import commits_between
from servers.git.repo.repositories import Repositories
from servers.git.repo.repository import GitRepository
from servers.git.schema import Culprits, FindCommits
from servers.git.tools.diagnose import Diagnoser

C = TypeVar("C", bound=CandidateCommit)
Job = Callable[[list[BugCase], Path], Coroutine[Any, Any, None]]


def run(name: str, description: str | None, argv: list[str], compare: Job, refit: Job) -> int:
    parser = argparse.ArgumentParser(prog=f"python -m evals bench {name}", description=description)
    parser.add_argument("cases", type=Path, help="JSON lines: reports, with their fixes")
    parser.add_argument("clones", type=Path, help="a folder with a clone named OWNER__NAME for each repository")
    parser.add_argument("--refit", action="store_true", help="fit the weights to these cases, and overwrite them")
    arguments = parser.parse_args(argv)
    asyncio.run((refit if arguments.refit else compare)(load_cases(arguments.cases), arguments.clones))
    return 0


def _settings(*repos: Path) -> Settings:
    env = {name: os.environ[name] for name in ("PATH", "TRIAGE_CACHE_DIR") if name in os.environ}
    return Settings(env=env, repos=[str(repo) for repo in repos])


def question(case: BugCase, rev: str) -> FindCommits:
    return FindCommits(title=case.title, report=case.body, revs=[rev])


async def find_commits(case: BugCase, clones: Path, rev: str, heads: Sequence[str]) -> list[Culprits]:
    """The answer over MCP with HEAD at each of `heads`, in a repository that holds nothing later."""
    with scratch_repository(clones, case, heads[0]) as path:
        async with connect(_settings(path)) as servers:
            answers = []
            for head in heads:
                (path / "refs/heads/main").write_text(f"{head}\n")
                answers.append(await servers.call(question(case, rev)))
            return answers


@asynccontextmanager
async def opened(case: BugCase, clones: Path) -> AsyncIterator[tuple[GitRepository, Diagnoser]]:
    settings = _settings()
    repo = GitRepository(case.repo.partition("/")[2], case.clone(clones), settings.env)
    diagnoser = Diagnoser(Repositories([repo]), settings.cache_dir)
    try:
        yield repo, diagnoser
    finally:
        diagnoser.close()
        await repo.close()


async def by_bm25(
    repo: GitRepository, locator: Locator, text: str, head: str, after: str | None
) -> list[tuple[str, float]]:
    """The baseline: the five commits up to `head` whose messages best match the text."""
    log = await locator.log(repo, head)
    scores = log.relevance(text) * (log.sizes > 0)
    if after:
        among = [at for sha in await commits_between(repo, after, head) if (at := log.position(sha)) is not None]
        scores[np.isin(np.arange(len(log)), among, invert=True)] = 0
    return [(log[at].sha, float(scores[at])) for at in np.argsort(-scores)[:5].tolist() if scores[at]]


class Example(NamedTuple):
    """One question's signals: a row for each commit, then one of zeros for "none of these"."""

    repo: str
    rows: Floats
    right: Bools

    def chances(self, weights: Floats) -> Floats:
        """Of each commit."""
        odds = np.exp(self.rows @ weights)
        chances: Floats = odds[:-1] / odds.sum()
        return chances


def example(model: CommitModel[C], case: BugCase, candidates: Sequence[C], right: Sequence[str]) -> Example:
    rows = [[1, *(signal(each) for signal in model.signals)] for each in candidates]
    flags = [each.commit.sha in right for each in candidates]
    return Example(
        case.repo, np.array([*rows, [0] * (1 + len(model.signals))], float), np.array([*flags, not any(flags)])
    )


def fit(model: CommitModel[C], examples: Sequence[Example]) -> Floats:
    signed = np.array([True, *(signal in model.traits for signal in model.signals)])
    return fit_choice([(each.rows, each.right) for each in examples], signed, penalty=0.5)


def held_out(model: CommitModel[C], examples: Sequence[Example]) -> list[Floats]:
    """Each example's chances, under weights fitted without its repository."""
    repos = {each.repo for each in examples}
    weights = {repo: fit(model, [each for each in examples if each.repo != repo or len(repos) == 1]) for repo in repos}
    return [each.chances(weights[each.repo]) for each in examples]


def save(model: CommitModel[C], weights: Floats, **more: float) -> None:
    named = dict(zip(["bias", *(signal.__name__ for signal in model.signals)], weights.round(3).tolist(), strict=True))
    model.path.write_text(json.dumps(named | more, indent=2) + "\n")
    print(f"Wrote {model.path}")
