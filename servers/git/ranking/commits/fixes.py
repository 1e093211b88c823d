"""Looks for commits that fix the report and that the customer lacks. One is claimed only above a threshold."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from servers.git.ranking.commits.fix_candidates import FixCandidate, citation, fix_candidates
from servers.git.ranking.commits.fix_model import model_for, plausible, prior, strength_of_best
from servers.git.ranking.commits.later import LaterCommits
from servers.git.ranking.commits.located_report import LocatedReport
from servers.git.ranking.commits.presence import ChangeState, release_with_fix, reverts, state_at, was_copied
from servers.git.ranking.weight_files import RankingWeights
from servers.git.repo.commits import read_commit
from servers.git.repo.releases import Release, releases_containing
from servers.git.repo.revisions import Deployment
from servers.git.schema import Commit, Fix, PossibleFix

MOST_CONFIDENT = 0.97


@dataclass
class FixSearch:
    claimed: FixCandidate | None = None
    fixed_by: Fix | None = None
    possible: list[PossibleFix] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


async def find_fix(
    deployment: Deployment,
    later: LaterCommits,
    report: LocatedReport,
    references: Sequence[str],
    weights: RankingWeights,
) -> FixSearch:
    """`references` are the ticket's and Sentry's ids, which a message may cite."""
    candidates = await fix_candidates(deployment.repo, later, report, references)
    model = model_for(report)
    threshold = weights.commits[model.name]["threshold"]
    scores = {each: model.score(each, weights) + prior(each, references) for each in candidates}
    search = FixSearch()
    while rejected := await _first_rejected(deployment, later, list(plausible(scores))):
        candidate, reason = rejected
        if _is_sure(candidate, scores, threshold) and any(change.added for change in candidate.text.code):
            commit = await _summary(deployment, candidate)
            search.notes.append(f"{commit.sha[:10]} ({commit.subject}) looks like a fix, but {reason}.")
        del scores[candidate]

    for candidate, chance in plausible(scores).items():
        commit = await _summary(deployment, candidate)
        release = await release_with_fix(deployment, candidate.commit, candidate.text.code)
        tag = release.tag if release else None
        if _is_sure(candidate, scores, threshold):
            reasons = await _reasons(deployment, candidate, release, references)
            search.claimed, search.fixed_by = candidate, Fix(**dict(commit), release=tag, reasons=reasons)
        confidence = round(min(chance, MOST_CONFIDENT), 2)
        search.possible.append(
            PossibleFix(repo=commit.repo, sha=commit.sha, subject=commit.subject, release=tag, confidence=confidence)
        )
    return search


def _is_sure(candidate: FixCandidate, scores: dict[FixCandidate, float], threshold: float) -> bool:
    best, strength = strength_of_best(scores)
    return candidate is best and strength >= threshold


async def _first_rejected(
    deployment: Deployment, later: LaterCommits, candidates: Sequence[FixCandidate]
) -> tuple[FixCandidate, str] | None:
    """The first commit that an upgrade would not bring the customer, and why."""
    repo = deployment.repo
    for candidate in candidates:
        commit, tip = candidate.commit, candidate.tip.sha if candidate.tip else deployment.head
        theirs = await state_at(repo, deployment.sha, candidate.text.code)
        if theirs is ChangeState.APPLIED or (
            theirs is ChangeState.UNCLEAR and await was_copied(repo, commit, candidate.text.code, deployment.sha)
        ):
            return candidate, f"{deployment.name} already has that change"
        now = await state_at(repo, tip, candidate.text.code)
        if now is ChangeState.UNDONE or (
            now is ChangeState.UNCLEAR and any(reverts(other, commit) for other in later.on_same_files(commit))
        ):
            return candidate, "it was reverted"
    return None


async def _summary(deployment: Deployment, candidate: FixCandidate) -> Commit:
    return (await read_commit(deployment.repo, candidate.commit.sha)).summary(deployment.repo)


async def _reasons(
    deployment: Deployment, candidate: FixCandidate, release: Release | None, references: Sequence[str]
) -> list[str]:
    reasons = candidate.reasons()
    if cited := citation(candidate.text.message, references):
        reasons.insert(0, f"its message cites {cited}")
    if release and not await releases_containing(deployment.repo, candidate.commit.sha, [release]):
        reasons.append(f"backported to {release.tag}")
    if candidate.tip:
        reasons.append(f"it is in {candidate.tip.name}, and not in HEAD")
    return reasons
