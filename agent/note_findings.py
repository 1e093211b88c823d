"""The findings that earn a ticket a new note when they change. Wording, scores and line numbers are not among them."""

import re

from agent.report.schema import Report
from agent.rules.verdict import LIKELY
from servers.common.text.schema import ParsedError
from servers.common.text.signature import signature


def findings(report: Report, *, asks_to_close: bool) -> dict[str, str | None]:
    """Each is compared by its name, so adding one here brings no new notes to tickets that have one."""
    likely = [each for each in report.locations[:1] if each.confidence >= LIKELY]
    fix = report.fixed_by
    found: dict[str, str | None] = {
        "verdict": report.verdict,
        "priority": report.priority,
        "raised": "yes" if report.priority in ("high", "urgent") else "",
        "flags": " ".join(sorted(report.flags)),
        "error": "\n".join(sorted(set(map(_identity, report.errors)))),
        "location": "".join(f"{each.repo} {each.path} {each.function}" for each in likely),
        "fix": f"{fix.sha} {fix.release}" if fix else "",
        "incident": report.incident.id if report.incident else None,  # joining one is news; its growth is not
    }
    if asks_to_close:  # a thank-you lowers the priority, and must not earn the ticket a note
        found |= {"priority": None, "raised": None}
    if report.status == "complete":
        return found
    return {name: found[name] for name in _unaffected_by_failures(report) if found[name]}


def _unaffected_by_failures(report: Report) -> list[str]:
    """A failed source can change a verdict, lower a priority or lose a fix, and none of that is news."""
    failed = {problem.server for problem in report.problems}
    names = []
    if report.incident:
        names.append("incident")
    if "model" not in failed:  # a model may overrule any of these
        names += ["fix", "raised"]
        if report.priority == "urgent":
            names.append("priority")
        if "zendesk" not in failed:
            names.append("flags")
    # Sentry's error stands in for a trace that the ticket lacks.
    if "zendesk" not in failed and ("sentry" not in failed or any(error.frames for error in report.errors)):
        names.append("error")
    return names


def _identity(error: ParsedError) -> str:
    """Where the error was raised or, failing that, its message without the numbers that differ each time."""
    lines = signature([error], []) or [error.headline]
    return re.sub(r"\w*\d\w*", "0", lines[-1])
