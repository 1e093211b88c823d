"""Looks for a commit that fixes the report and that the customer lacks. In doubt, it claims nothing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import log
from typing import NamedTuple

import numpy as np

from servers.git.commits import commits_between, read_commit
from servers.git.culprits import candidate as shared
from servers.git.culprits.candidate import Candidate, is_cosmetic
from servers.git.culprits.fault import Fault
from servers.git.culprits.holding import State, is_revert, release_with_fix, reverts, state_at, statements, was_copied
from servers.git.culprits.model import Model, probabilities
from servers.git.culprits.shortlist import Shortlist
from servers.git.locate.log import Log, LoggedCommit
from servers.git.locate.streams import best
from servers.git.releases import releases_holding
from servers.git.repository import Repository
from servers.git.revisions import Deployment
from servers.git.schema import Fix

SHORTLIST = 16
USUAL_MISSING = 240  # commits between the customer and HEAD in the cases that the weights were fitted on
MOST_REFERENCES = 10

# What the fitted cases are too few to teach, in log-odds.
CITED_BONUS = 15  # its message says that it fixes this very ticket or Sentry issue
REVERT_BONUS = 4  # it reverts a change to the function at fault

_SAYS_FIX = re.compile(
    r"\b(?:(?:bug|hot)?fix\w*|bug|resolve[sd]?|close[sd]?|correct\w*|prevent\w*|"
    r"avoid\w*|handle[sd]?|guard\w*|restore[sd]?|stop\w*|no longer|don't|do not|regression)\b",
    re.IGNORECASE,
)
_SAYS_CHORE = re.compile(
    r"\b(?:refactor\w*|clean\w*|simplif\w+|renam\w+|mov(?:e|ed|ing)|typos?|docs?|docstrings?|comments?|"
    r"style|lint\w*|bump\w*|chore|tidy|reformat\w*|logging|type hints?|extract\w*|wip)\b",
    re.IGNORECASE,
)


def says_fix(c: Candidate) -> float:
    return bool(_SAYS_FIX.search(c.message))


def says_chore(c: Candidate) -> float:
    return bool(_SAYS_CHORE.search(c.subject))


def has_tests(c: Candidate) -> float:
    return bool(c.tests)


def changes_quoted_line(c: Candidate) -> float:
    return any(c.fault.quotes(change.removed) for change in c.code)


MODEL = Model[Candidate](
    "fix",
    (
        shared.located_file, shared.located_function, shared.title_in_message, shared.subject_in_report,
        shared.subject_in_title, shared.phrases_in_message, shared.title_in_code, shared.title_in_new_code,
        shared.phrases_in_new_code, shared.title_in_tests, shared.example_in_tests, shared.title_in_release_notes,
        shared.same_issue_number, says_fix, has_tests, changes_quoted_line,
    ),
    (shared.files_changed, shared.lines_changed, says_chore),
)  # fmt: skip


class Missing(NamedTuple):
    """The commits that HEAD has and the customer lacks, as positions in HEAD's log."""

    positions: list[int]
    merges: dict[int, int]  # for a commit made on a branch, the merge that brought it


@dataclass
class Search:
    found: Candidate | None = None
    notes: list[str] = field(default_factory=list)


async def find_fix(deployment: Deployment, history: Log, fault: Fault, references: Sequence[str]) -> Search:
    """`history` is HEAD's."""
    missing = await missing_commits(deployment.repo, deployment.sha, deployment.head, history)
    # The more commits there are, the likelier that one resembles the report by chance.
    crowding = max(0.0, log(max(len(missing.positions), 1) / USUAL_MISSING))
    rivals = [
        (MODEL.score(each) + _testimony(each, references) - crowding, each)
        for each in await candidates(deployment.repo, history, missing, fault, references)
    ]
    rivals.sort(key=lambda rival: -rival[0])
    search = Search()
    while rivals and strength([score for score, _ in rivals]) >= MODEL.weights["threshold"]:
        _, leader = rivals.pop(0)
        if not (objection := await _objection(deployment, leader, _neighbours(history, missing, leader))):
            search.found = leader
            break
        if any(change.added for change in leader.code):
            summary = (await read_commit(deployment.repo, leader.commit.sha)).summary(deployment.repo)
            search.notes.append(f"{summary.sha[:10]} ({summary.subject}) looks like a fix, but {objection}.")
    return search


def strength(scores: Sequence[float]) -> float:
    """How sure it is that the best-scoring commit is the fix."""
    return max(probabilities(scores), default=0)


def _testimony(c: Candidate, references: Sequence[str]) -> float:
    undone = sum(place.probability for place in c.places) if is_revert(c.commit) else 0
    return CITED_BONUS * bool(_citation(c.message, references)) + REVERT_BONUS * undone


def _neighbours(history: Log, missing: Missing, c: Candidate) -> list[LoggedCommit]:
    """The other commits that the customer lacks and that touch the same files."""
    return [history[at] for at in set(history.changes(c.commit.files)[0].tolist()).intersection(missing.positions)]


async def _objection(deployment: Deployment, c: Candidate, later: Sequence[LoggedCommit]) -> str | None:
    repo = deployment.repo
    theirs = await state_at(repo, deployment.sha, c.code)
    if theirs is State.APPLIED or (
        theirs is State.UNCLEAR and await was_copied(repo, c.commit, deployment.sha, deployment.head)
    ):
        return f"{deployment.name} already has that change"
    now = await state_at(repo, deployment.head, c.code)
    if now is State.UNDONE or (now is State.UNCLEAR and any(reverts(other, c.commit) for other in later)):
        return "it was reverted"
    return None


async def describe_fix(deployment: Deployment, c: Candidate, references: Sequence[str]) -> Fix:
    release = await release_with_fix(deployment, c.commit, c.code)
    reasons = c.reasons()
    if cited := _citation(c.message, references):
        reasons.insert(0, f"its message cites {cited}")
    if release and not await releases_holding(deployment.repo, c.commit.sha, [release]):
        reasons.append(f"backported to {release.tag}")
    summary = (await read_commit(deployment.repo, c.commit.sha)).summary(deployment.repo)
    return Fix(**dict(summary), release=release.tag if release else None, reasons=reasons)


async def candidates(
    repo: Repository, history: Log, missing: Missing, fault: Fault, references: Sequence[str] = ()
) -> list[Candidate]:
    among = np.array(missing.positions, np.intp)
    shortlist = Shortlist(history, fault, missing.merges)
    chosen = shortlist.promising(among, SHORTLIST)
    if references:
        mentions = among[best(history.relevance(" ".join(references))[among], SHORTLIST)].tolist()
        citing = {at for at in mentions if _citation(history[at].message, references)}
        chosen += [*citing, *[at for at, merge in missing.merges.items() if merge in citing][:SHORTLIST]]
    distinct: dict[tuple[str, ...], Candidate] = {}
    for each in await shortlist.read(repo, sorted(set(chosen))):
        added = statements(line for change in each.code for line in change.added)
        removed = statements(line for change in each.code for line in change.removed)
        takes_back = is_revert(each.commit) and any(
            reverts(each.commit, other) for other in _neighbours(history, missing, each)
        )
        if not takes_back and not is_cosmetic(each):
            distinct.setdefault((*added, "", *removed), each)  # a change that was made twice is one answer
    return list(distinct.values())


def _citation(message: str, references: Sequence[str]) -> str | None:
    """ "Fixes SHOP-1A", or "Closes ZD-1042". A bare #1042 is more likely a pull request."""
    for reference in filter(None, references[:MOST_REFERENCES]):
        name = rf"(?:zd|zendesk|ticket)s?\W{{0,3}}{reference}" if reference.isdigit() else re.escape(reference)
        if re.search(rf"\b(?:fix|close|resolve)\w*\b[^\n]{{0,80}}?\b{name}(?![\w-])", message, re.IGNORECASE):
            return f"ticket {reference}" if reference.isdigit() else reference
    return None


async def missing_commits(repo: Repository, sha: str, head: str, history: Log) -> Missing:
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
    return Missing(positions, merges)
