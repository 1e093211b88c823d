"""What `--apply` would change. The server is asked only where the ticket alone cannot tell, to spare requests."""

from agent.connect.failure import CallFailed
from agent.connect.servers import Servers
from agent.report.schema import Report
from servers.common.ticket_fields import FieldHistory, WantedFields, planned_changes
from servers.zendesk.schema import MOST_LABELS, GetTicket, Ticket


async def add_preview(report: Report, ticket: Ticket, wanted: WantedFields, servers: Servers) -> None:
    changes = planned_changes(ticket, ticket.group, wanted, FieldHistory())
    # A person may have chosen the value that would be replaced, and only the server knows which groups there are.
    replaces_a_choice = "group" in changes or ("priority" in changes and ticket.priority)
    may_have_more_tags = len(ticket.tags) >= MOST_LABELS
    if not (ticket.was_triaged or replaces_a_choice or may_have_more_tags):
        report.would_apply = changes
        return
    report.usage.tool_calls += 1
    try:
        outcome = (await servers.call(GetTicket(ticket_id=ticket.id, preview=wanted))).preview
    except CallFailed as failure:
        report.gaps = [*report.gaps, f"What --apply would change could not be told. {failure}"]
        return
    if outcome:
        report.would_apply = outcome.applied
        if outcome.problem:
            report.gaps = [*report.gaps, outcome.problem]
