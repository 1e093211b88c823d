"""What the team did with tickets like this one: the group that solved them, and the answer on a strong match."""

from agent.investigate.evidence import Evidence
from agent.report.schema import Group, Report, Resolution

# Each of these needs its own action, whatever was done about another customer's charge or about a past outage.
_OWN_CASE_FLAGS = frozenset({"security_report", "legal", "outage", "data_loss", "wrong_charge"})


def learnt_group(evidence: Evidence) -> Group | None:
    if not (learnt := evidence.precedent.group):
        return None
    reason = f"learnt from {learnt.learnt_from:,} solved tickets"
    if learnt.words:
        reason += ", mainly by " + ", ".join(f'"{word}"' for word in learnt.words)
    return Group(id=str(learnt.id), name=learnt.name or str(learnt.id), confidence=learnt.confidence, reasons=[reason])


def resolution(evidence: Evidence) -> Resolution | None:
    answer = evidence.precedent.answer
    if not answer or evidence.asks_to_close or {"spam", "auto_reply"} & set(evidence.flags):
        return None
    return Resolution(ticket_id=str(answer.ticket_id), excerpt=answer.excerpt)


def with_resolution(report: Report, steps: list[str]) -> list[str]:
    if not report.resolution:
        return steps
    answer = f"the answer that solved #{report.resolution.ticket_id}"
    if _OWN_CASE_FLAGS.intersection(report.flags):
        return [*steps, f"See whether {answer} applies here."]
    return [f"Try {answer}.", *steps]
