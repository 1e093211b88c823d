"""The rules' findings on many tickets, for `ask --query`.

These tickets are any customer's. So of each, only the id, subject and status are its own words; the rest comes from
closed sets, Git and Sentry. Summaries, reasons, errors and `resolution` quote threads, and are left out.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agent.guards import filters
from agent.guards.seen_evidence import SeenEvidence
from agent.model.present import SHA_DIGITS, one_line, place_name
from agent.report.schema import Kind, Report, Verdict
from servers.common.schema import Result
from servers.common.text.strings import shortened
from servers.common.ticket_fields import Priority
from servers.git.schema import Commit, Location
from servers.sentry.schema import Issue
from servers.zendesk.schema import TicketHit

MOST_LISTED = 3
LEAST_LOCATION = 0.05
LEAST_SUSPECT = 0.2
LONGEST_SUBJECT = 120
HEADING = (
    "What the rules found for the {count} tickets of your colleague's search, a line each. The rules match words, so "
    "a low percentage is a guess. Tickets that share a Sentry issue, a commit or a likely function may share a cause."
)


class FoundTicket(NamedTuple):
    hit: TicketHit
    report: Report


class RulesFindings(Result):
    ticket: TicketHit
    kind: Kind
    priority: Priority
    verdict: Verdict
    flags: list[str]
    locations: list[Location]
    suspect: Commit | None
    fixed_by: Commit | None
    fixed_in: str | None
    issues: list[Issue]
    same_fault_as: list[TicketHit]
    incident: str | None
    owners: list[str]


def overview(found: Sequence[FoundTicket], seen: SeenEvidence) -> str:
    lines = [HEADING.format(count=len(found))]
    for hit, report in found:
        ticket = TicketHit(id=hit.id, subject=shortened(hit.subject, LONGEST_SUBJECT), status=hit.status)
        if report.status == "failed":
            seen.record("agent", "triage", ticket)
            facts = ["could not be read"]
        else:
            findings = _allowed_findings(ticket, report)
            seen.record("agent", "triage", findings)
            facts = list(_facts(findings, name_repos=len(report.revisions) > 1))
            facts += [f"{server} failed" for server in dict.fromkeys(each.server for each in report.problems)]
        subject = filters.compact(filters.for_model(ticket.subject))
        lines.append(one_line(f"#{hit.id} {hit.status} {subject}; {filters.for_model('; '.join(facts), code=True)}"))
    return "\n".join(lines)


def _allowed_findings(ticket: TicketHit, report: Report) -> RulesFindings:
    suspect = next((each for each in report.suspect_commits if each.confidence >= LEAST_SUSPECT), None)
    return RulesFindings(
        ticket=ticket,
        kind=report.kind,
        priority=report.priority,
        verdict=report.verdict,
        flags=report.flags,
        locations=[
            Location(repo=each.repo, path=each.path, function=each.function, line=each.line, confidence=each.confidence)
            for each in report.locations[:MOST_LISTED]
            if report.is_workable_bug and each.confidence >= LEAST_LOCATION
        ],
        suspect=None if report.fixed_by else _plain_commit(suspect),
        fixed_by=_plain_commit(report.fixed_by),
        fixed_in=report.fixed_by.release if report.fixed_by else None,
        issues=[
            Issue(id=each.id, short_id=each.short_id, title="", status=each.status, users=each.users)
            for each in report.sentry_issues[:MOST_LISTED]
        ],
        same_fault_as=[
            TicketHit(id=int(each.id), subject=each.subject, status=each.status)
            for each in report.similar_tickets
            if each.strong
        ],
        incident=report.incident.id if report.incident else None,
        owners=report.owners if report.is_workable_bug else [],
    )


def _plain_commit(commit: Commit | None) -> Commit | None:
    return commit and Commit(**commit.model_dump(include=set(Commit.model_fields)))


def _facts(findings: RulesFindings, *, name_repos: bool) -> Iterator[str]:
    yield ", ".join([findings.kind, findings.priority, findings.verdict, *findings.flags])
    if findings.locations:
        yield f"code {' or '.join(place_name(each, name_repos) for each in findings.locations)}"
    if suspect := findings.suspect:
        yield f"suspect {suspect.sha[:SHA_DIGITS]} {suspect.subject}"
    if fix := findings.fixed_by:
        yield f"fixed by {fix.sha[:SHA_DIGITS]}{f' in {findings.fixed_in}' if findings.fixed_in else ''}"
    yield from (f"Sentry {each.short_id} ({each.status}, {each.users} users)" for each in findings.issues)
    if findings.same_fault_as:
        yield f"like {' '.join(f'#{each.id}' for each in findings.same_fault_as)}"
    if findings.incident:
        yield f"in incident {findings.incident}"
    if findings.owners:
        yield f"owners {', '.join(findings.owners)}"
