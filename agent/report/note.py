"""The report as a ticket's note: the verdict and the next steps first, then the findings, then the draft."""

from agent.report.outline import CodeItem, Section, facts, sections, verdict_name
from agent.report.schema import Report
from servers.zendesk.schema import NoteSection

_LINKED = ("Sentry", "Similar", "Solved")
_PLACES = {"Next": -1, "Priority": 1, "Gaps": 2, "Draft": 3}  # the other sections keep their order, at 0


def note_opening(report: Report) -> str:
    return f"{verdict_name(report).capitalize()} ({facts(report)})\n{report.summary}"


def note_sections(report: Report) -> list[NoteSection]:
    listed = [each for each in sections(report) if each.label != "Fields"]  # the server lists the fields that it sets
    return [_note_section(each) for each in sorted(listed, key=lambda each: _PLACES.get(each.label, 0))]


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
            continue
        line = " ".join(item.text.split())
        is_alternative = item.text.startswith(("or ", "also "))
        if lines and item.style == "detail" and section.label != "Gaps" and not is_alternative:
            lines[-1] += f"\n{line}"
        else:
            lines.append(line)
    if section.label == "Next":
        return NoteSection(heading="Next", lines=lines, style="steps")
    return NoteSection(heading=section.label, lines=lines, style="links" if section.label in _LINKED else "list")
