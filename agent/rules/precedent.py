"""What the team did with tickets like this one: the group that solved them, and the answer on a strong match."""

from agent.investigate.evidence import Evidence
from agent.report.schema import Group, Report, Resolution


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


def resolution_steps(report: Report) -> list[str]:
    return [f"Try the answer that solved #{report.resolution.ticket_id}."] if report.resolution else []
