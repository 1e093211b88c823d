"""Ranks every later commit by its description and files, and reads the diffs of the best few."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from servers.git.ranking.commits.candidate import CandidateCommit
from servers.git.ranking.commits.later import LaterCommits
from servers.git.ranking.commits.located_report import LocatedReport
from servers.git.ranking.commits.presence import is_revert, reverts
from servers.git.ranking.commits.shortlist import Shortlist
from servers.git.ranking.commits.term_sets import sorted_keys, terms_of
from servers.git.ranking.index.keys import top_indices
from servers.git.ranking.index.log import LoggedCommit
from servers.git.ranking.index.scoring import KeyCounts
from servers.git.repo.releases import Tip
from servers.git.repo.repository import GitRepository

SHORTLIST = 16
NEAREST = 250  # the best of this many commits after the customer's revision are read, however many follow
SHORTLIST_OF_NEAREST = 8
MOST_REFERENCES = 10


@dataclass(frozen=True, eq=False)
class FixCandidate(CandidateCommit):
    distance: int  # how many commits came between the customer's revision and it
    lead_over_older: float  # how much better its message matches the title than older ones do
    title_in_description: float  # the weighted share of the title that its message, merge and changelog entry have
    report_in_description: float  # the log of the weight of all the words that those share with the report
    cites_issue: float  # 1 or 0, less the share of later commits that cite one
    has_tests: float  # 1 or 0, less the share of the candidates that have some
    tip: Tip | None  # a tag or branch that has it, if HEAD does not


async def fix_candidates(
    repo: GitRepository, later: LaterCommits, report: LocatedReport, references: Sequence[str] = ()
) -> list[FixCandidate]:
    """The commits worth scoring, in the order of `later`: those that match best, and any that cite a reference."""
    if not later.positions:
        return []
    history, positions = later.history, np.array(later.positions, np.intp)
    shortlist = Shortlist(history, report, later.merges)
    in_descriptions = KeyCounts.by_row(later.descriptions, report.keys)
    weights = np.array(shortlist.rarity.squares(report.keys.tolist()))
    title_weights = weights * report.is_title_key
    title_share = in_descriptions.total(title_weights) / (title_weights.sum() + 0.5)
    report_weight = np.log1p(in_descriptions.total(weights))
    distances = later.distances
    # In log-odds. They only decide which diffs are read, which rounder or finer weights hardly change.
    scores = (
        5 * title_share
        + 4.5 * report_weight
        + np.log(0.01 + shortlist.located[positions])
        + 2 * later.says_fix
        + 2.5 * later.cites_issue
        - 0.8 * np.log1p(later.descriptions.lengths)
        - 0.8 * np.log(history.sizes[positions])
        - np.log(10 + distances)
    )
    nearest = np.flatnonzero(distances < NEAREST)
    rows = {*top_indices(scores, SHORTLIST), *nearest[top_indices(scores[nearest], SHORTLIST_OF_NEAREST)]}
    rows.update(_citing(later, references))

    row_of = {later.positions[row]: row for row in sorted(rows)}
    commits = await shortlist.read(repo, row_of, later.entries)
    usually_cites = float(later.cites_issue.mean())
    usually_tests = sum(bool(each.tests) for each in commits.values()) / max(1, len(commits))
    distinct: dict[tuple[str, ...], FixCandidate] = {}  # two commits with the same change count as one
    for at, each in commits.items():
        if each.is_cosmetic or each.changed_statements in distinct or _undoes_later_commit(later, each.commit):
            continue
        row = row_of[at]
        distinct[each.changed_statements] = FixCandidate(
            text=each,
            files=shortlist.files[at],
            report=report,
            rarity=shortlist.rarity,
            distance=distances.item(row),
            lead_over_older=shortlist.lead_over_older(at),
            title_in_description=title_share.item(row),
            report_in_description=report_weight.item(row),
            cites_issue=later.cites_issue.item(row) - usually_cites,
            has_tests=bool(each.tests) - usually_tests,
            tip=later.tips.get(at),
        )
    return list(distinct.values())


def citation(message: str, references: Sequence[str]) -> str | None:
    """The reference that a message says it fixes: "Fixes SHOP-1A", "Closes ZD-1042".

    A bare #1042 does not count, as it is more likely a pull request.
    """
    for reference in references[:MOST_REFERENCES]:
        if not reference or reference.lower() not in message.lower():  # far quicker than compiling the pattern
            continue
        name = rf"(?:zd|zendesk|ticket)s?\W{{0,3}}{reference}" if reference.isdigit() else re.escape(reference)
        if re.search(rf"\b(?:fix|close|resolve)\w*\b[^\n]{{0,80}}?\b{name}(?![\w-])", message, re.IGNORECASE):
            return f"ticket {reference}" if reference.isdigit() else reference
    return None


def _citing(later: LaterCommits, references: Sequence[str]) -> list[int]:
    """The rows of the commits whose message, or whose merge's, says that it fixes a reference."""
    counts = KeyCounts.by_row(later.descriptions, sorted_keys(terms_of(" ".join(references)).singles))
    mentions = counts.total(counts.rarity)
    rows = []
    best = top_indices(mentions, SHORTLIST)
    for row in best[mentions[best] > 0].tolist():
        at = later.positions[row]
        messages = (later.history[each].message for each in (at, later.merges.get(at, at)))
        if any(citation(message, references) for message in messages):
            rows.append(row)
    return rows


def _undoes_later_commit(later: LaterCommits, commit: LoggedCommit) -> bool:
    """True if it reverts what the customer never had."""
    return is_revert(commit) and any(reverts(commit, other) for other in later.on_same_files(commit))
