"""Reports as a table: one line a ticket, most urgent first, incidents together, then totals.

The subject is the only text that a customer chooses. It comes last, so it can neither shift nor imitate a column.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from agent.report.outline import ticket_name
from agent.report.schema import Report
from agent.report.text import Screen
from servers.common.text.clean import visible
from servers.common.ticket_fields import PRIORITIES

LONGEST_NAME = 24
SHORTEST_SUBJECT = 12
GAP = "  "

_MOST_URGENT_FIRST = PRIORITIES[::-1]
_VERDICTS = {
    "regression": "regression",
    "new_bug": "new bug",
    "known_issue": "known",
    "needs_info": "needs info",
    "already_fixed": "fixed",
}
# Weightiest first, since a line has room for one.
_FLAG_NAMES = {
    "security_report": "security",
    "outage": "outage",
    "data_loss": "data loss",
    "legal": "legal",
    "leaked_credential": "credential",
    "wrong_charge": "wrong charge",
    "churn_risk": "churn risk",
    "prompt_injection": "injection",
}
_STYLES = {"FAILED": "1;31", "urgent": "1;31", "high": "33", "low": "2"}


class _TableRow(NamedTuple):
    ticket: str
    priority: str
    verdict: str
    marks: str
    subject: str


_HEADING = _TableRow("Ticket", "Priority", "Verdict", "Flags", "Subject")
_USUAL_WIDTHS = (8, 8, 10, 15)  # of the columns before the subject, when later lines are not known yet


def table_heading(screen: Screen) -> str:
    """To stand above lines from `table_line`."""
    return screen.paint(_joined(_HEADING, _USUAL_WIDTHS, screen), "1")


def table_line(report: Report, screen: Screen) -> str:
    return _joined(_row(report), _USUAL_WIDTHS, screen)


def as_table(reports: Sequence[Report], screen: Screen) -> str:
    rows = [_row(report) for report in _by_urgency(reports)]
    widths = [max(cell_len(row[column]) for row in (_HEADING, *rows)) for column in range(len(_USUAL_WIDTHS))]
    lines = [screen.paint(_joined(_HEADING, widths, screen), "1"), *(_joined(row, widths, screen) for row in rows)]
    return "\n".join([*lines, "", *(line for total in _totals(reports) for line in _wrapped(total, screen.width))])


def _by_urgency(reports: Sequence[Report]) -> list[Report]:
    """An incident stands where its most urgent ticket would, ahead of single tickets. Failed tickets come last."""
    groups: dict[str | int, list[Report]] = defaultdict(list)
    for place, report in enumerate(reports):
        groups[report.incident.id if report.incident else place].append(report)

    def group_order(group: list[Report]) -> tuple[int, bool, int]:
        return min(map(_urgency, group)), not group[0].incident, min(map(_verdict_order, group))

    return [report for group in sorted(groups.values(), key=group_order) for report in sorted(group, key=_place)]


def _place(report: Report) -> tuple[int, int]:
    """Within an incident, equally urgent tickets are in order of arrival."""
    return _urgency(report), report.incident.tickets.index(report.ticket.id) if report.incident else 0


def _urgency(report: Report) -> int:
    return len(_MOST_URGENT_FIRST) if report.status == "failed" else _MOST_URGENT_FIRST.index(report.priority)


def _verdict_order(report: Report) -> int:
    return [*_VERDICTS, "not_a_bug"].index(report.verdict)


def _row(report: Report) -> _TableRow:
    name = _fitted(ticket_name(report), LONGEST_NAME)
    if report.status == "failed":
        return _TableRow(name, "FAILED", "-", "-", " ".join(problem.message for problem in report.problems))
    return _TableRow(name, report.priority, _verdict(report), _marks(report), report.ticket.subject or "(no subject)")


def _verdict(report: Report) -> str:
    """For what is not a bug, its kind says more."""
    return _VERDICTS.get(report.verdict, report.kind)


def _marks(report: Report) -> str:
    """What went wrong, then the incident or else the weightiest flag, then how many flags are not shown."""
    marks = ["NO NOTE"] if report.note == "failed" else ["PARTIAL"] if report.status == "partial" else []
    flags = [name for flag, name in _FLAG_NAMES.items() if flag in report.flags]
    flags += [flag.replace("_", " ") for flag in report.flags if flag not in _FLAG_NAMES]
    if report.incident:
        marks.append(f"incident {report.incident.id}")
    elif flags:
        marks.append(flags.pop(0))
    if flags:
        marks.append(f"+{len(flags)}")
    return " ".join(marks) or "-"


def _joined(row: _TableRow, widths: Sequence[int], screen: Screen) -> str:
    cells = [cell + " " * (width - cell_len(cell)) for cell, width in zip(row[:-1], widths, strict=True)]
    room = screen.width - sum(cell_len(cell + GAP) for cell in cells)
    cells[1] = screen.paint(cells[1], _STYLES.get(row.priority))
    return GAP.join([*cells, _fitted(row.subject, max(room, SHORTEST_SUBJECT))]).rstrip()


def _fitted(text: str, width: int) -> str:
    """On one line, with no control characters, and no wider than `width` cells of a terminal."""
    text = " ".join(visible(text).split())
    return text if cell_len(text) <= width else set_cell_size(text, width - 1).rstrip() + "…"


def _totals(reports: Sequence[Report]) -> list[list[str]]:
    """Sentences, each as the phrases between which a line may break."""
    judged = [report for report in _by_urgency(reports) if report.status != "failed"]
    priorities = Counter(report.priority for report in sorted(judged, key=_urgency))
    verdicts = Counter(map(_verdict, sorted(judged, key=_verdict_order)))
    trouble = Counter(report.status for report in reports if report.status != "complete")
    notes = Counter(report.note.replace("_", " ") for report in reports if report.note)
    totals = {
        f"{len(reports):,} {'ticket' if len(reports) == 1 else 'tickets'}": priorities.items(),
        "Verdicts": verdicts.items(),
        "Notes": notes.items(),
        "Not complete": trouble.items(),
    }
    sentences = [(label, [f"{count:,} {name}" for name, count in counts]) for label, counts in totals.items()]
    shown = Counter(report.incident.id for report in judged if report.incident)
    for incident in {report.incident.id: report.incident for report in judged if report.incident}.values():
        elsewhere = len(incident.tickets) - shown[incident.id]
        size = [f"{len(incident.tickets):,} tickets", *([f"{elsewhere:,} of them not listed"] if elsewhere > 0 else [])]
        sentences.append((f"Incident {incident.id}", size))
    return [[f"{label}:", *(f"{each}," for each in parts[:-1]), f"{parts[-1]}."] for label, parts in sentences if parts]


def _wrapped(phrases: list[str], width: int) -> list[str]:
    lines = phrases[:1]
    for phrase in phrases[1:]:
        if len(lines[-1]) + len(phrase) < width:
            lines[-1] += f" {phrase}"
        else:
            lines.append(GAP + phrase)
    return lines
