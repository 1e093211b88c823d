"""What being in an incident changes: the priority, the summary and the first step. The draft and verdict stay."""

from agent.investigate.evidence import Evidence, FoundIncident
from agent.report.schema import Incident, Report
from agent.rules.verdict import known_problem
from servers.common.ticket_fields import PRIORITIES, Priority

URGENT_CUSTOMERS = 5
URGENT_SEVERE_CUSTOMERS = 2  # of those, how many read as stopped work, or as lost data or money


def incident_priority(found: FoundIncident) -> Priority:
    is_urgent = found.customers >= URGENT_CUSTOMERS and found.severe_customers >= URGENT_SEVERE_CUSTOMERS
    return "urgent" if is_urgent else "high"


def with_incident(report: Report, evidence: Evidence) -> Report:
    """Comes after any model, which sees one ticket of the burst and so cannot overrule it."""
    if not (found := evidence.incident):
        return report
    report = report.model_copy()
    report.incident = Incident(id=str(found.tickets[0]), tickets=list(map(str, found.tickets)))
    report.summary = f"Part of incident {report.incident.id}: {found}. {report.summary}"
    if evidence.asks_to_close:
        return report

    level = incident_priority(found)
    reason = f"an incident of {found}"
    if PRIORITIES.index(level) < PRIORITIES.index(report.priority):
        report.priority_reasons = [*report.priority_reasons, reason]
    else:
        # The reasons for a lower priority would contradict the new one.
        earlier = report.priority_reasons if report.priority in ("high", "urgent") else []
        report.priority, report.priority_reasons = level, [reason, *earlier]

    problem = known_problem(evidence)
    target = f"problem #{problem}" if problem else "one problem ticket"
    step = f"Link the incident's {len(found.tickets)} tickets to {target}, and take the steps below once, there."
    report.next_steps = [step, *report.next_steps]
    return report
