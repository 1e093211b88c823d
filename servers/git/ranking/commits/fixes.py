"""Looks for a commit that fixes the report and that the customer lacks. One is claimed only above a threshold."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import log
from typing import NamedTuple

import numpy as np

from servers.git.ranking.commits import signals
from servers.git.ranking.commits.candidate import CandidateCommit, is_cosmetic
from servers.git.ranking.commits.located_report import LocatedReport
from servers.git.ranking.commits.model import CommitModel, probabilities
from servers.git.ranking.commits.presence import (
    ChangeState,
    is_revert,
    release_with_fix,
    reverts,
    state_at,
    statements,
    was_copied,
)
from servers.git.ranking.commits.shortlist import Shortlist
from servers.git.ranking.index.keys import top_indices
from servers.git.ranking.index.log import CommitLog, LoggedCommit
from servers.git.ranking.weight_files import RankingWeights
from servers.git.repo.commits import commits_between, read_commit
from servers.git.repo.releases import releases_containing
from servers.git.repo.repository import GitRepository
from servers.git.repo.revisions import Deployment
from servers.git.schema import Fix

SHORTLIST = 16
USUAL_MISSING = 240  # commits between the customer and HEAD in the cases that the weights were fitted on
FEW_COMMITS_CREDIT = 0.15  # scales down the bonus for having few commits, since those are often about the same code
FEW_COMMITS = 50
BRIEF_TERMS = 12
MOST_REFERENCES = 10

# Adjustments to a score, in log-odds.
BRIEF_PENALTY = 1.5  # a report of a few words names a topic, which any commit on that topic matches
CITED_BONUS = 15  # its message says that it fixes this very ticket or Sentry issue
FAILING_LINE_BONUS = 4  # among few commits, it says that it is a fix and rewrites the line in the stack trace
REVERT_BONUS = 4  # it reverts a change to the function at fault

_EVIDENCE = (
    signals.located_function, signals.little_but_located_file, signals.subject_in_report, signals.symptom_in_message,
    signals.phrases_in_message, signals.phrases_anywhere, signals.title_anywhere, signals.title_in_release_notes,
    signals.outmatches_older_commits, signals.says_fix, signals.removes_quoted_code,
)  # fmt: skip
_TRAITS = (
    signals.sure_location, signals.subject_in_title, signals.says_chore, signals.wrote_quoted_line,
    signals.lines_changed,
)  # fmt: skip
WITH_TESTS = CommitModel[CandidateCommit](
    "fix",
    (*_EVIDENCE, signals.has_tests, signals.example_in_tests, signals.report_in_tests),
    (*_TRAITS, signals.test_lines),
)
WITHOUT_TESTS = CommitModel[CandidateCommit]("fix_untested", _EVIDENCE, _TRAITS)


def model_for(candidates: Sequence[CandidateCommit]) -> CommitModel[CandidateCommit]:
    """Picks the model that expects a test only if the candidates often have one."""
    return WITH_TESTS if sum(bool(each.tests) for each in candidates) > len(candidates) / 5 else WITHOUT_TESTS


def likeliest(candidates: Sequence[CandidateCommit], chances: Sequence[float]) -> tuple[CandidateCommit, float]:
    """The likeliest commit, and the chance that the fix is it or another of the same pull request."""
    top = candidates[chances.index(max(chances))]
    siblings = (each is top or (top.merge and each.merge == top.merge) for each in candidates)
    return top, sum(chance for chance, is_sibling in zip(chances, siblings, strict=True) if is_sibling)


class MissingCommits(NamedTuple):
    """The commits that HEAD has and the customer lacks, as positions in HEAD's log."""

    positions: list[int]
    merges: dict[int, int]  # for a commit made on a branch, the merge that brought it


@dataclass
class FixSearch:
    found: CandidateCommit | None = None
    notes: list[str] = field(default_factory=list)


async def find_fix(
    deployment: Deployment,
    history: CommitLog,
    report: LocatedReport,
    references: Sequence[str],
    weights: RankingWeights,
) -> FixSearch:
    """`history` is the log at HEAD. `references` are the ticket's and Sentry's ids, which a message may cite."""
    missing = await missing_commits(deployment.repo, deployment.sha, deployment.head, history)
    candidates = await fix_candidates(deployment.repo, history, missing, report, references)
    model = model_for(candidates)
    search = FixSearch()
    while candidates:
        scores = [model.score(each, weights) + _prior(each, len(missing.positions), references) for each in candidates]
        top, chance = likeliest(candidates, probabilities(scores))
        if chance < weights.commits[model.name]["threshold"]:
            break
        candidates = [each for each in candidates if each is not top]
        if not (rejection := await _reason_to_reject(deployment, top, _missing_on_same_files(history, missing, top))):
            search.found = top
            break
        if any(change.added for change in top.code):
            summary = (await read_commit(deployment.repo, top.commit.sha)).summary(deployment.repo)
            search.notes.append(f"{summary.sha[:10]} ({summary.subject}) looks like a fix, but {rejection}.")
    if not (search.found or search.notes):
        search.notes += await _possible_fix_note(
            deployment, [each for each in candidates if _rewrites_failing_line(each)]
        )
    return search


def _rewrites_failing_line(candidate: CandidateCommit) -> bool:
    function = next(iter(candidate.report.functions), None)
    if not (function and function.cited):
        return False
    failing = candidate.report.sources[function.path].line(function.line)
    return function in candidate.functions and any(
        failing in map(str.strip, change.removed) and failing not in map(str.strip, change.added)
        for change in candidate.code
    )


async def _possible_fix_note(deployment: Deployment, candidates: Sequence[CandidateCommit]) -> list[str]:
    """A note on a commit that rewrites the failing line. It is too unsure for the customer, but helps an engineer."""
    for candidate in candidates:
        if await state_at(deployment.repo, deployment.head, candidate.code) is not ChangeState.UNDONE:
            fix = await describe_fix(deployment, candidate, ())
            where = f"in {fix.release}" if fix.release else "not released"
            return [f"{fix.sha[:10]} ({fix.subject}; {where}) changes the failing line. See whether it is a fix."]
    return []


def _prior(candidate: CandidateCommit, commits: int, references: Sequence[str]) -> float:
    """Log-odds for what fitting cannot learn, since every fitted case has a long report and USUAL_MISSING commits."""
    crowding = log(commits / USUAL_MISSING)  # the more commits, the likelier that one matches by chance
    if signals.says_fix(candidate):
        prior = -crowding if crowding > 0 else -crowding * FEW_COMMITS_CREDIT
        prior += FAILING_LINE_BONUS * (commits <= FEW_COMMITS and _rewrites_failing_line(candidate))
    else:
        prior = -max(0, crowding) - BRIEF_PENALTY * (len(candidate.report.words.terms) < BRIEF_TERMS)
    undone = sum(function.probability for function in candidate.functions) if is_revert(candidate.commit) else 0
    return prior + CITED_BONUS * bool(_citation(candidate.message, references)) + REVERT_BONUS * undone


def _missing_on_same_files(
    history: CommitLog, missing: MissingCommits, candidate: CandidateCommit
) -> list[LoggedCommit]:
    """The other commits that the customer lacks and that touch the same files."""
    return [
        history[at] for at in set(history.changes(candidate.commit.files)[0].tolist()).intersection(missing.positions)
    ]


async def _reason_to_reject(
    deployment: Deployment, candidate: CandidateCommit, later: Sequence[LoggedCommit]
) -> str | None:
    repo = deployment.repo
    theirs = await state_at(repo, deployment.sha, candidate.code)
    if theirs is ChangeState.APPLIED or (
        theirs is ChangeState.UNCLEAR and await was_copied(repo, candidate.commit, deployment.sha, deployment.head)
    ):
        return f"{deployment.name} already has that change"
    now = await state_at(repo, deployment.head, candidate.code)
    if now is ChangeState.UNDONE or (
        now is ChangeState.UNCLEAR and any(reverts(other, candidate.commit) for other in later)
    ):
        return "it was reverted"
    return None


async def describe_fix(deployment: Deployment, candidate: CandidateCommit, references: Sequence[str]) -> Fix:
    release = await release_with_fix(deployment, candidate.commit, candidate.code)
    reasons = candidate.reasons()
    if cited := _citation(candidate.message, references):
        reasons.insert(0, f"its message cites {cited}")
    if release and not await releases_containing(deployment.repo, candidate.commit.sha, [release]):
        reasons.append(f"backported to {release.tag}")
    summary = (await read_commit(deployment.repo, candidate.commit.sha)).summary(deployment.repo)
    return Fix(**dict(summary), release=release.tag if release else None, reasons=reasons)


async def fix_candidates(
    repo: GitRepository,
    history: CommitLog,
    missing: MissingCommits,
    report: LocatedReport,
    references: Sequence[str] = (),
) -> list[CandidateCommit]:
    """The missing commits worth scoring: those that match best, and any that cite a reference."""
    among = np.array(missing.positions, np.intp)
    shortlist = Shortlist(history, report, missing.merges)
    chosen = shortlist.promising(among, SHORTLIST)
    if references:
        mentions = among[top_indices(history.relevance(" ".join(references))[among], SHORTLIST)].tolist()
        citing = {at for at in mentions if _citation(history[at].message, references)}
        chosen += [*citing, *[at for at, merge in missing.merges.items() if merge in citing][:SHORTLIST]]
    distinct: dict[tuple[str, ...], CandidateCommit] = {}
    for each in await shortlist.read(repo, sorted(set(chosen))):
        added = statements(line for change in each.code for line in change.added)
        removed = statements(line for change in each.code for line in change.removed)
        reverts_missing_commit = is_revert(each.commit) and any(
            reverts(each.commit, other) for other in _missing_on_same_files(history, missing, each)
        )
        if not reverts_missing_commit and not is_cosmetic(each):
            distinct.setdefault((*added, "", *removed), each)  # two commits with the same change count as one
    return list(distinct.values())


def _citation(message: str, references: Sequence[str]) -> str | None:
    """The reference that a message says it fixes: "Fixes SHOP-1A", "Closes ZD-1042".

    A bare #1042 does not count, as it is more likely a pull request.
    """
    for reference in filter(None, references[:MOST_REFERENCES]):
        name = rf"(?:zd|zendesk|ticket)s?\W{{0,3}}{reference}" if reference.isdigit() else re.escape(reference)
        if re.search(rf"\b(?:fix|close|resolve)\w*\b[^\n]{{0,80}}?\b{name}(?![\w-])", message, re.IGNORECASE):
            return f"ticket {reference}" if reference.isdigit() else reference
    return None


async def missing_commits(repo: GitRepository, sha: str, head: str, history: CommitLog) -> MissingCommits:
    """Walks HEAD's first parents, then gives each commit on a side branch to the oldest merge that has it."""
    shas = await commits_between(repo, sha, head)
    unvisited = {each: position for each in shas if (position := history.position(each)) is not None}
    positions = sorted(unvisited.values())
    mainline = []
    while head in unvisited:
        mainline.append(unvisited.pop(head))
        head = next(iter(history[mainline[-1]].parents), "")
    merges = {}
    for merge in reversed(mainline):
        branch = history[merge].parents[1:]
        while branch:
            if (position := unvisited.pop(branch.pop(), None)) is not None:
                merges[position] = merge
                branch += history[position].parents
    return MissingCommits(positions, merges)
