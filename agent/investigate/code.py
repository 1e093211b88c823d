"""Step: find the code at fault, the commit behind it and any later fix."""

from collections.abc import Sequence
from typing import Any

from agent.investigate.errors import main_error
from agent.investigate.evidence import Evidence
from agent.investigate.investigation import Investigation
from servers.git.schema import FindCommits, LocateFault
from servers.zendesk.schema import FILE_TICKET_ID

LONGEST_REPORT = 50_000
MOST_FRAMES = 60


async def trace_fault(investigation: Investigation, revs: Sequence[str]) -> None:
    evidence = investigation.evidence
    if not investigation.servers.has("git") or evidence.kind == "other":
        return
    arguments = fault_arguments(evidence) | {"revs": list(revs)}
    evidence.located = await investigation.call(LocateFault(**arguments))
    if evidence.located is None:
        return
    for location in evidence.located.locations:
        place = f"{location.repo}:{location.path}{f':{location.line}' if location.line else ''}"
        evidence.cite(LocateFault, f"{place}: {'; '.join(location.reasons)}", "locations")
    if evidence.located.owners:
        evidence.cite(LocateFault, f"Owners: {', '.join(evidence.located.owners)}", "owners")
    if evidence.kind == "bug" and evidence.located.locations:
        await _find_commits(investigation, arguments)


async def _find_commits(investigation: Investigation, arguments: dict[str, Any]) -> None:
    evidence = investigation.evidence
    # An issue that came back was first seen long before the change that brought it back.
    first_bad = next(
        (issue.first_release for issue in (evidence.issues or [])[:1] if issue.substatus != "regressed"), None
    )
    references = [issue.short_id for issue in evidence.issues or []]
    references += [] if evidence.ticket.id == FILE_TICKET_ID else [evidence.label]
    evidence.culprits = await investigation.call(FindCommits(**arguments, first_bad=first_bad, references=references))
    if evidence.culprits is None:
        return
    for suspect in evidence.culprits.suspects:
        excerpt = f"{suspect.sha[:10]} {suspect.subject}: {'; '.join(suspect.reasons)}"
        evidence.cite(FindCommits, excerpt, "suspect_commits")
    if fix := evidence.culprits.fixed_by:
        evidence.cite(FindCommits, f"{fix.sha[:10]} {fix.subject}: {'; '.join(fix.reasons)}", "fixed_by", "verdict")
    for possible in evidence.culprits.possible_fixes:
        evidence.cite(FindCommits, f"{possible.sha[:10]} {possible.subject}: may be a fix", "possible_fixes")


def fault_arguments(evidence: Evidence) -> dict[str, Any]:
    """The server parses traces out of `report`. Frames from a log, Sentry or a later page are passed apart."""
    text = evidence.report_text[:LONGEST_REPORT]
    error = main_error(evidence)
    if error and not error.frames:
        error = next((issue.error for issue in evidence.issues or [] if issue.error), error)
    chain = error.chain()[::-1] if error else []
    headlines = [each.headline[:500] for each in chain if each.message not in text]
    frames = [frame for each in chain for frame in each.frames][:MOST_FRAMES]
    return {
        "title": evidence.ticket.subject,
        "report": "\n".join(filter(None, [text, *headlines, evidence.version_lines])),
        "frames": [] if all(frame.file in text for frame in frames) else frames,
        "release": _customer_release(evidence),
        "opened": evidence.ticket.created_at,
    }


def _customer_release(evidence: Evidence) -> str | None:
    """The release of the customer's own Sentry event. Another user's counts only if the ticket names no version."""
    issues = evidence.issues or []
    own = [issue for issue in issues if issue.own_event]
    error = main_error(evidence)
    alike = [issue for issue in issues if not (error and issue.error) or issue.error.short_type == error.short_type]
    trusted = own or ([] if evidence.versions.current else alike)
    return next((issue.release for issue in trusted if issue.release), None)
