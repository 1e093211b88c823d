"""The values that `--apply` asks for. All come from closed sets: ours, the team's file, or the account's groups."""

from typing import get_args

from agent.report.schema import Kind, Report, Verdict
from agent.rules.team import Team
from servers.common.ticket_fields import PRIORITIES, TicketType, WantedFields

SURE_GROUP = 0.9

# In Zendesk a customer's report of a fault is an incident, which an agent may link to one problem ticket.
TICKET_TYPES: dict[Kind, TicketType] = {"bug": "incident", "question": "question", "feature": "task"}
_VERDICT_TAGS = [f"triage_{verdict}" for verdict in get_args(Verdict)]


def wanted_fields(report: Report, by_rules: Report, team: Team | None) -> WantedFields:
    """`by_rules` is the report before any model, which can raise the priority and choose nothing else."""
    wanted = WantedFields(
        priority=max(report.priority, by_rules.priority, key=PRIORITIES.index),
        type=TICKET_TYPES.get(by_rules.kind),
        intake_groups=list(team.intake_groups) if team else [],
        tags=[f"triage_{flag}" for flag in by_rules.flags],
    )
    # A failed source can change the verdict, and with it the team's rules. A wrong move is never taken back.
    if by_rules.status == "complete":
        wanted.tags = [*report.tags, f"triage_{by_rules.verdict}", *wanted.tags]
        wanted.stale_tags = _VERDICT_TAGS
        if report.group and report.group.confidence >= SURE_GROUP:
            wanted.group = report.group.id or report.group.name
    return wanted
