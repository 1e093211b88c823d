"""The report as a ticket's note: the verdict and the next steps first, then the findings, then the draft."""

from agent.report.outline import CodeItem, Section, facts, sections, verdict_name
from agent.report.schema import Report
from servers.zendesk.schema import NoteSection

_LINKED = ("Sentry", "Similar", "Solved")
_LAST = ("Priority", "Gaps", "Draft")


def note_opening(report: Report) -> str:
    return f"{verdict_name(report).capitalize()} ({facts(report)})\n{report.summary}"


def note_sections(report: Report) -> list[NoteSection]:
    def place(section: Section) -> int:
        return -1 if section.label == "Next" else _LAST.index(section.label) + 1 if section.label in _LAST else 0

    # The server lists the fields that it sets.
    return [_note_section(section) for section in sorted(sections(report), key=place) if section.label != "Fields"]


def _note_section(section: Section) -> NoteSection:
    if section.label == "Draft":
        [draft] = [item.text for item in section.items if not isinstance(item, CodeItem)]
        return NoteSection(heading="Draft reply", lines=draft.split("\n"), style="draft")
    if section.label == "Patch":
        checks, diff = (item.text for item in section.items if not isinstance(item, CodeItem))
        return NoteSection(heading=f"Patch. {checks}", lines=diff.split("\n"), style="code")
    lines: list[str] = []
    for item in section.items:
        if isinstance(item, CodeItem):  # the pane is too narrow for more than the line at fault
            lines[-1] += "".join(f"\n{text.strip()}" for number, text in item.lines if number == item.marked)
        elif (
            item.style == "detail" and lines and section.label != "Gaps" and not item.text.startswith(("or ", "also "))
        ):
            lines[-1] += f"\n{' '.join(item.text.split())}"
        else:
            lines.append(" ".join(item.text.split()))
    if section.label == "Next":
        return NoteSection(heading="Next", lines=lines, style="steps")
    return NoteSection(heading=section.label, lines=lines, style="links" if section.label in _LINKED else "list")
