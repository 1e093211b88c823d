"""Turns a model's edits into a patch that the Git server has checked. Nothing is written or run."""

import re
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from agent.connect.failure import CallFailed
from agent.guards import filters
from agent.guards.citations import CitationChecker
from agent.guards.findings import ProposedEdit
from agent.guards.seen_evidence import SeenEvidence
from agent.report.schema import Patch
from servers.common.schema import Call
from servers.git.schema import CheckedEdits, CheckEdits, FileEdit

NOT_RUN = "not run or tested"

_ADDRESS = re.compile(r"(?:\b[a-z][a-z0-9+.-]{0,20}:|(?<=[\"'`(=]))//[^\s\"'`<>)]+", re.IGNORECASE)


async def checked_patch(
    edits: Sequence[ProposedEdit], checker: CitationChecker, fetch: Callable[[Call[Any]], Awaitable[Any]]
) -> Patch | None:
    if not edits:
        return None
    try:
        result: CheckedEdits = await fetch(_as_call(edits, checker.seen))
    except CallFailed as failure:
        checker.reject(f"The model's edits made no patch. {filters.from_model(str(failure))}")
        return None
    checker.new_files.update(edit.path for edit in edits if not edit.old)
    return Patch(repo=result.repo, rev=result.rev, diff=result.exact_diff, checks=[*result.checks, NOT_RUN])


def _as_call(edits: Sequence[ProposedEdit], seen: SeenEvidence) -> CheckEdits:
    """Raises CallFailed for edits that are refused without asking Git."""
    if any(set(_ADDRESS.findall(edit.new)) - set(_ADDRESS.findall(edit.old)) for edit in edits):
        raise CallFailed("git", "denied", "An edit adds a link, which could carry data out. Describe it in words.")
    holders = {repo for repo, path in seen.files if path in {edit.path for edit in edits}}
    repos = {edit.repo for edit in edits if edit.repo} or holders or set(seen.revisions)
    if len(repos) > 1:
        raise CallFailed("git", "invalid", "A patch changes one repository. Give the same repo in each edit.")
    repo = next(iter(repos), None)
    revision = seen.revisions.get(repo or "")
    changes = [FileEdit(path=edit.path, old=edit.old, new=edit.new) for edit in edits]
    return CheckEdits(repo=repo, rev=revision.sha if revision else None, edits=changes)
