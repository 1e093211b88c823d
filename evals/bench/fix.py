"""How often find_commits finds a report's later fix, and claims one that is not there, beside plain BM25."""

from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import NamedTuple

from evals.bench import _commits
from evals.bench._cases import Case, KnownFix
from servers.git.ranking.commits.candidate import Candidate
from servers.git.ranking.commits.fixes import (
    WITH_TESTS,
    WITHOUT_TESTS,
    candidates,
    leader_of,
    missing_commits,
    model_for,
)
from servers.git.repo.commits import read_commit

SHARED_INDEX_SECONDS = 180 * 86_400
FALSE_CLAIMS = 0.03  # the most that the threshold allows on held-out cases


class Guess(NamedTuple):
    strength: float
    is_right: bool = False


def main(argv: list[str]) -> int:
    return _commits.run("fix", __doc__, argv, _compare, _refit)


async def _compare(cases: list[Case], clones: Path) -> None:
    ours, baseline = [], []
    for case, fix in _with_fixes(cases):
        heads = (fix.head_fixed, fix.head_unfixed)
        for answer in await _commits.find_commits(case, clones, fix.customer_rev, heads):
            ours.append(Guess(1, answer.fixed_by.sha in fix.fix_commits) if answer.fixed_by else Guess(0))
        async with _commits.opened(case, clones) as (repo, tracer):
            for head in heads:
                best = await _commits.by_bm25(repo, tracer.locator, case.title, head, fix.customer_rev)
                baseline.append(Guess(best[0][1], best[0][0] in fix.fix_commits) if best else Guess(0))
    _print_heading(ours)
    _print_row("find_commits", ours, 1)
    _print_row("BM25, best threshold for 3% here", baseline, _threshold(baseline, FALSE_CLAIMS))
    _print_row("BM25, always answering", baseline, 1e-9)


async def _refit(cases: list[Case], clones: Path) -> None:
    questions = []
    for name in dict.fromkeys(case.repo for case, _ in _with_fixes(cases)):
        own = [case for case in cases if case.repo == name]
        questions += [question async for question in shortlists(own, clones)]
    fit_questions(questions)


def fit_questions(questions: Sequence[tuple[Case, KnownFix, list[Candidate]]]) -> None:
    models = {model.name: model for model in (WITH_TESTS, WITHOUT_TESTS)}
    examples = {
        name: [_commits.example(model, case, rivals, fix.fix_commits) for case, fix, rivals in questions]
        for name, model in models.items()
    }
    chances = {name: _commits.held_out(model, examples[name]) for name, model in models.items()}
    guesses = [Guess(0)] * len(questions)
    for at, (_, fix, rivals) in enumerate(questions):
        if rivals:
            leader, chance = leader_of(rivals, chances[model_for(rivals).name][at].tolist())
            guesses[at] = Guess(chance, leader.commit.sha in fix.fix_commits)
    threshold = _threshold(guesses, FALSE_CLAIMS)
    _print_heading(guesses)
    _print_row("each repository held out", guesses, threshold)
    for name, model in models.items():
        _commits.save(model, _commits.fit(model, examples[name]), threshold=round(threshold, 3))


async def shortlists(cases: Sequence[Case], clones: Path) -> AsyncIterator[tuple[Case, KnownFix, list[Candidate]]]:
    """For each case of one repository, the commits that would be weighed with the fix in HEAD, and then without.

    To save indexing, the code is located at an earlier case's revision while that is recent enough.
    """
    async with _commits.opened(cases[0], clones) as (repo, tracer):
        dated = [(await read_commit(repo, fix.customer_rev), case, fix) for case, fix in _with_fixes(cases)]
        dated.sort(key=lambda row: row[0].time)
        indexed, log = dated[0][0], await tracer.locator.log(repo, dated[-1][2].head_fixed)
        for customer, case, fix in dated:
            if customer.time - indexed.time > SHARED_INDEX_SECONDS:
                indexed = customer
            [(_, fault)] = await tracer.faults(_commits.question(case, indexed.sha))
            for head in (fix.head_fixed, fix.head_unfixed):
                own = log if log.position(head) is not None else await tracer.locator.log(repo, head)
                missing = await missing_commits(repo, fix.customer_rev, head, own)
                yield case, fix, await candidates(repo, own, missing, fault)


def _with_fixes(cases: Sequence[Case]) -> list[tuple[Case, KnownFix]]:
    return [(case, case.fix) for case in cases if case.fix]


def _threshold(guesses: Sequence[Guess], false_claims: float) -> float:
    """Guesses come in pairs: with the fix in HEAD, then without."""
    unfixed = sorted((guess.strength for guess in guesses[1::2]), reverse=True)
    return float(unfixed[int(false_claims * len(unfixed))]) + 1e-9


def _print_heading(guesses: Sequence[Guess]) -> None:
    print(f"{f'{len(guesses) // 2} cases, in percent':36}{'fix found':>10}{'wrong commit':>14}{'claimed, unfixed':>18}")


def _print_row(name: str, guesses: Sequence[Guess], threshold: float) -> None:
    fixed, unfixed = ([guess.is_right for guess in guesses[at::2] if guess.strength >= threshold] for at in (0, 1))
    found, wrong, false = (200 * count / len(guesses) for count in (sum(fixed), fixed.count(False), len(unfixed)))
    print(f"{name:36}{found:10.1f}{wrong:14.1f}{false:18.1f}")
