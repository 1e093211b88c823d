"""Priority, from the customer's wording, the ticket's own fields and Sentry's counts. Each level has its reason."""

from agent.investigate.evidence import Evidence
from servers.common.ticket_fields import PRIORITIES, Priority

MANY_USERS, VERY_MANY_USERS = 50, 1000
# These need following up even when the customer is content.
LASTING_FLAGS = frozenset({"security_report", "legal", "data_loss"})

Reason = tuple[Priority, str]


def prioritise(evidence: Evidence) -> tuple[Priority, list[str]]:
    """The highest level that any reason supports, and the reasons for it, weightiest first."""
    facts = [*_from_flags(evidence), *_from_sentry(evidence), *_from_field(evidence)]
    wording = _from_wording(evidence)
    # Ordinary wording is no reason to overrule a person who marked the ticket low.
    reasons = facts + [(level, why) for level, why in wording if level != "normal" or not facts]
    reasons.sort(key=lambda reason: -PRIORITIES.index(reason[0]))
    top = reasons[0][0]
    return top, [why for level, why in reasons if level != "low" or top == "low"]


def _from_flags(evidence: Evidence) -> list[Reason]:
    reasons: list[Reason] = []
    flags_of_wording = {each.flag for each in evidence.wording.findings}
    if "security_report" in evidence.flags and "security_report" not in flags_of_wording:
        reasons.append(("high", "the ticket is tagged as a security matter"))
    if "leaked_credential" in evidence.flags:
        reasons.append(("high", "a credential was pasted"))
    return reasons


def _from_sentry(evidence: Evidence) -> list[Reason]:
    reasons: list[Reason] = []
    for issue in evidence.issues or []:
        if issue.users >= MANY_USERS and issue.status != "resolved":
            level: Priority = "urgent" if issue.users >= VERY_MANY_USERS else "high"
            reasons.append((level, f"{issue.users:,} users affected in Sentry"))
    return reasons[:1]


def _from_field(evidence: Evidence) -> list[Reason]:
    # "normal" is what a ticket has when nobody chose, so it is no reason.
    marked = evidence.ticket.priority
    return [(level, f"the ticket is marked {level}") for level in PRIORITIES if level == marked and level != "normal"]


def _from_wording(evidence: Evidence) -> list[Reason]:
    if evidence.asks_to_close and LASTING_FLAGS.isdisjoint(evidence.flags):
        return [("low", "the customer's last comment says that nothing more is needed")]
    reasons: list[Reason] = []
    for finding in evidence.wording.findings:
        level, _, description = finding.situation
        why = f"reads as {description}" if finding.sure else f"unsure, but may be {description}"
        if not finding.sure and level == "urgent":
            level = "urgent" if finding.flag else "high"
        reasons.append((level, f'{why}: "{finding.quote}"' if evidence.customer_comments else why))
    return reasons or [("normal", "unsure: the wording could not be judged, so read the ticket for its impact")]
