"""Judges a ticket's text with the agent's own code, and compares such judgments with labels."""

from collections.abc import Sequence
from typing import get_args

from agent.classify.labels import KINDS
from agent.classify.model import WordingModel
from agent.investigate.classification import classify
from agent.investigate.errors import collect_errors
from agent.investigate.evidence import Evidence
from agent.report.schema import Report
from agent.rules.judge import judge
from evals.fit.tickets.corpus import LabelledTicket, WordingFlag
from servers.common.text.redact import Redactor
from servers.common.text.traces import parse_errors
from servers.zendesk.schema import Comment, Ticket

RAISED = ("high", "urgent")


def evidence_from_text(subject: str, body: str) -> Evidence:
    """Redacted and with its errors parsed, as the ticket server would give it."""
    redact = Redactor()
    subject, body = redact(subject), redact(body)
    comments = [Comment(by="requester", at="", text=body)]
    evidence = Evidence(Ticket(id=1, subject=subject, status="new", comments=comments, errors=parse_errors(body)), "1")
    collect_errors(evidence)
    return evidence


def judge_text(model: WordingModel, subject: str, body: str) -> Report:
    evidence = evidence_from_text(subject, body)
    classify(evidence, model)
    return judge(evidence)


def figures(judged: Sequence[tuple[LabelledTicket, Report]]) -> dict[str, float]:
    def raised(*priorities: str) -> float:
        return share([report.priority in RAISED for ticket, report in judged if ticket.priority in priorities])

    kinds = [f1([(ticket.kind == kind, report.kind == kind) for ticket, report in judged]) for kind in KINDS]
    flags = [
        f1([(flag in ticket.flags, flag in report.flags) for ticket, report in judged])
        for flag in get_args(WordingFlag)
    ]
    return {
        "serious raised": raised(*RAISED),
        "urgent raised": raised("urgent"),
        "routine raised": raised("low", "normal"),
        "serious as low": share([report.priority == "low" for ticket, report in judged if ticket.priority in RAISED]),
        "kind F1": share(kinds),
        "flags F1": share(flags),
        "language": share([ticket.language == report.language for ticket, report in judged]),
    }


def print_by_language(judged: Sequence[tuple[LabelledTicket, Report]]) -> None:
    groups = {"all": list(judged)}
    for ticket, report in judged:
        groups.setdefault(ticket.language, []).append((ticket, report))
    print(f"{'':4}{'tickets':>8}", *(f"{name:>15}" for name in figures(judged)))
    for language, group in groups.items():
        print(f"{language:4}{len(group):8}", *(f"{value:15.3f}" for value in figures(group).values()))


def share(values: Sequence[float]) -> float:
    return sum(values) / len(values) if values else float("nan")


def f1(truths_and_guesses: Sequence[tuple[bool, bool]]) -> float:
    right = sum(truth and guess for truth, guess in truths_and_guesses)
    return 2 * right / (sum(truth + guess for truth, guess in truths_and_guesses) or 1)
