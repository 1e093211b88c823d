"""Step: find the Sentry issues behind the ticket."""

import asyncio

from agent.investigate.errors import add_error, describe
from agent.investigate.investigation import Investigation
from agent.report.schema import Problem
from servers.sentry.schema import Issue, SearchIssues

MOST_REFS = 5
MOST_SEARCHES = 3


async def match_issues(investigation: Investigation) -> None:
    evidence = investigation.evidence
    if not investigation.servers.has("sentry") or not (searches := _searches(investigation)):
        return
    answers = await asyncio.gather(*map(investigation.call, searches))
    if not any(answers):
        return
    failures = dict.fromkeys(answer.failure for answer in answers if answer and answer.failure)
    evidence.problems += [Problem(server="sentry", message=failure) for failure in failures]
    matched: dict[str, Issue] = {}
    for issue in (issue for answer in answers if answer for issue in answer.issues if issue.matched_by):
        matched.setdefault(issue.id, issue)
    evidence.issues = list(matched.values())
    if not matched:
        evidence.gaps += [f"Sentry: {answer.more}" for answer in answers if answer and answer.more][:1]
    for issue in evidence.issues:
        counts = f"{issue.events} events, {issue.users} users, first release {issue.first_release or 'unknown'}"
        excerpt = f"{issue.short_id} ({issue.status}; {counts}; {issue.matched_by}): {issue.title}"
        evidence.cite(SearchIssues, excerpt, "sentry_issues", "priority", "verdict")
        # Another user's event stands in only for a trace that the ticket lacks.
        wanted = issue.own_event or not any(error.frames for error in evidence.errors)
        if issue.error and wanted and add_error(evidence, issue.error):
            evidence.cite(SearchIssues, f"{issue.short_id}: {describe(issue.error)}", "errors")


def _searches(investigation: Investigation) -> list[SearchIssues]:
    """Of a log's errors only the best is looked up: the others would bring in real but unrelated issues."""
    evidence = investigation.evidence
    ticket = evidence.ticket
    errors = evidence.errors[: min(max(1, len(ticket.errors)), MOST_SEARCHES)]
    searches = [SearchIssues(error=each.headline, frames=each.frames, around=ticket.created_at) for each in errors]
    refs = ticket.sentry_refs or [ref for digest in evidence.attachments for ref in digest.sentry_refs[:1]]
    if refs:
        searches = searches or [SearchIssues()]
        searches[0].refs = refs[:MOST_REFS]
    return searches
