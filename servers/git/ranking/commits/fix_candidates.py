"""Ranks every later commit by its description and files, and reads the diffs of the best few."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean

import numpy as np

from servers.git.ranking.commits.candidate import CandidateCommit, is_cosmetic
from servers.git.ranking.commits.later import LaterCommits
from servers.git.ranking.commits.located_report import LocatedReport, TermRarity, TermSet, words_of
from servers.git.ranking.commits.presence import is_revert, reverts, statements
from servers.git.ranking.commits.shortlist import Shortlist
from servers.git.ranking.index.keys import Floats, top_indices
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
    rarity = TermRarity(history, report.words.terms)
    title = _shared_weight(later, report.title_words, rarity) / (rarity.total(report.title_words.terms) + 0.5)
    text = np.log1p(_shared_weight(later, report.words, rarity))
    distances = np.array([later.distances[at] for at in later.positions])
    # In log-odds. They only decide which diffs are read, which rounder or finer weights hardly change.
    scores = (
        5 * title
        + 4.5 * text
        + np.log(0.01 + shortlist.located[positions])
        + 2 * (_counts(later, words_of("fix bugfix hotfix")).total(np.ones(3)) > 0)
        + 2.5 * later.cites_issue
        - 0.8 * np.log1p(later.descriptions.lengths)
        - 0.8 * np.log(history.sizes[positions])
        - np.log(10 + distances)
    )
    nearest = np.flatnonzero(distances < NEAREST)
    rows = {*top_indices(scores, SHORTLIST), *nearest[top_indices(scores[nearest], SHORTLIST_OF_NEAREST)]}
    rows.update(_citing(later, references))

    row_of = {history[later.positions[row]].sha: row for row in sorted(rows)}
    read = await shortlist.read(repo, [later.positions[row] for row in row_of.values()], later.entries)
    distinct: dict[tuple[str, ...], FixCandidate] = {}
    for each in read:
        if is_cosmetic(each) or _undoes_later_commit(later, each):
            continue
        row = row_of[each.commit.sha]
        candidate = each.extended(
            FixCandidate,
            distance=int(distances[row]),
            title_in_description=float(title[row]),
            report_in_description=float(text[row]),
            cites_issue=float(later.cites_issue[row] - later.cites_issue.mean()),
            has_tests=bool(each.tests) - mean(bool(other.tests) for other in read),
            tip=later.tips.get(later.positions[row]),
        )
        distinct.setdefault(_content(each), candidate)  # two commits with the same change count as one
    return list(distinct.values())


def citation(message: str, references: Sequence[str]) -> str | None:
    """The reference that a message says it fixes: "Fixes SHOP-1A", "Closes ZD-1042".

    A bare #1042 does not count, as it is more likely a pull request.
    """
    for reference in filter(None, references[:MOST_REFERENCES]):
        name = rf"(?:zd|zendesk|ticket)s?\W{{0,3}}{reference}" if reference.isdigit() else re.escape(reference)
        if re.search(rf"\b(?:fix|close|resolve)\w*\b[^\n]{{0,80}}?\b{name}(?![\w-])", message, re.IGNORECASE):
            return f"ticket {reference}" if reference.isdigit() else reference
    return None


def _citing(later: LaterCommits, references: Sequence[str]) -> list[int]:
    """The rows of the commits whose message, or whose merge's, says that it fixes a reference."""
    counts = _counts(later, words_of(" ".join(references)))
    mentions = counts.total(counts.rarity)
    rows = []
    for row in top_indices(mentions, SHORTLIST).tolist():
        at = later.positions[row]
        messages = (later.history[each].message for each in (at, later.merges.get(at, at)))
        if mentions[row] and any(citation(message, references) for message in messages):
            rows.append(row)
    return rows


def _counts(later: LaterCommits, words: TermSet) -> KeyCounts:
    hits = later.descriptions.find(np.array(sorted(words.terms), np.uint32))
    return KeyCounts(hits.which, hits.rows, len(words.terms), len(later.positions))


def _shared_weight(later: LaterCommits, words: TermSet, rarity: TermRarity) -> Floats:
    """For each later commit, the total weight of these words that its description has."""
    return _counts(later, words).total(np.array([rarity.total([term]) for term in sorted(words.terms)]))


def _undoes_later_commit(later: LaterCommits, candidate: CandidateCommit) -> bool:
    """True if it reverts what the customer never had."""
    commit = candidate.commit
    return is_revert(commit) and any(reverts(commit, other) for other in later.on_same_files(commit))


def _content(candidate: CandidateCommit) -> tuple[str, ...]:
    added = statements(line for change in candidate.code for line in change.added)
    removed = statements(line for change in candidate.code for line in change.removed)
    return (*added, "", *removed)
