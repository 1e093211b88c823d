"""Lists the likeliest causes of a fault, each with its reasons and its release."""

import re
from collections.abc import Sequence

from servers.common.concurrency import together
from servers.git.ranking.commits.candidate import CandidateCommit
from servers.git.ranking.commits.cause_candidates import CauseCandidate
from servers.git.ranking.commits.cause_model import CAUSE, NAMED_BONUS, outside_evidence, prior
from servers.git.ranking.commits.model import probabilities
from servers.git.ranking.commits.window import ReleaseWindow
from servers.git.ranking.weight_files import RankingWeights
from servers.git.repo.commits import read_commit
from servers.git.repo.releases import first_of, releases_containing
from servers.git.repo.repository import decode
from servers.git.repo.revisions import Deployment
from servers.git.schema import Suspect

LEAST_CONFIDENCE = 0.02


async def rank_suspects(
    deployment: Deployment,
    candidates: Sequence[CauseCandidate],
    window: ReleaseWindow,
    fix: CandidateCommit | None,
    weights: RankingWeights,
    limit: int,
) -> list[Suspect]:
    outside = [outside_evidence(each, window, fix) for each in candidates]
    scores = [
        CAUSE.score(candidate, weights) + prior(candidate, candidates) + sum(evidence.values())
        for candidate, evidence in zip(candidates, outside, strict=True)
    ]
    ranked = sorted(zip(probabilities(scores), candidates, outside, strict=True), key=lambda row: -row[0])
    least = LEAST_CONFIDENCE * min(1, 10 * ranked[0][0]) if ranked else 0
    kept = [
        (chance, candidate, evidence)
        for chance, candidate, evidence in ranked
        if (candidate.blamed and not candidate.created_the_file)
        or (chance >= least and _is_related(candidate, evidence))
    ]
    return await together(*(_suspect(deployment, window, *row) for row in kept[:limit]))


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
    return Suspect(
        **dict((await read_commit(repo, candidate.commit.sha)).summary(repo)),
        confidence=round(min(max(_confidence(chance, candidate, evidence), 0.01), 0.95), 2),
        reasons=[*candidate.reasons(lines[:1]), *evidence],
        release=release.tag if release else None,
        in_window=candidate.commit.sha in window.likely and await _worked_before(deployment, window, candidate),
    )


def _confidence(chance: float, candidate: CauseCandidate, evidence: dict[str, float]) -> float:
    """A commit that only everyday words point to is no likelier than the files whose located code it changed."""
    report = candidate.report
    if NAMED_BONUS in evidence.values():
        return chance
    if not report.is_technical and max(evidence.values(), default=0) <= 0:
        paths = {function.path for function in candidate.functions}
        chance = min(chance, sum(report.files[path] for path in paths))
    return chance * report.support  # in a small repository some file always leads, however weak the match


async def _worked_before(deployment: Deployment, window: ReleaseWindow, candidate: CauseCandidate) -> bool:
    """Whether the code at fault was there before the window. A new feature that never worked is no regression."""
    function = next(iter(candidate.report.functions), None)
    if not (window.began_after and function):
        return False
    name = re.split(r"\W+", function.name)[-1]
    old_paths = [change.old_path for change in candidate.text.changes if change.path == function.path]
    for path in {function.path, *old_paths}:
        text = decode(await deployment.repo.read_file(window.began_after.sha, path) or b"")
        if text and re.search(rf"\b{name}\b", text):
            return True
    return False
