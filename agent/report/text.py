"""The report for a terminal: verdict first, then the lines at fault. Nothing in it can act as a control sequence."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from agent.report.outline import CodeItem, Section, TextItem, facts, footer, sections, ticket_name, verdict_name
from agent.report.schema import Report
from servers.common.text.clean import printable, visible
from servers.common.text.strings import shortened

USUAL_WIDTH = 100
LABEL_WIDTH = 10
NARROW = 60  # below this, labels stand above their text

_BOLD, _DIM, _RED = "1", "2", "31"
_LINE_STYLES = {"detail": _DIM, "alert": _RED}
_DIFF_COLOURS = {"+": "32", "-": _RED}
_VERDICT_COLOURS = {"regression": "31", "new_bug": "31", "known_issue": "33", "needs_info": "33", "already_fixed": "32"}


@dataclass(frozen=True)
class Screen:
    width: int = USUAL_WIDTH
    colour: bool = False

    def paint(self, text: str, style: str | None) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self.colour and style and text else text


def as_text(report: Report, screen: Screen) -> str:
    verdict = verdict_name(report).upper()
    headline = _wrap(f"{verdict}: {ticket_name(report)} {report.ticket.subject}", screen.width)
    coloured = screen.paint(verdict, f"{_BOLD};{_VERDICT_COLOURS.get(report.verdict, '36')}")
    lines = [coloured + screen.paint(headline[0][len(verdict) :], _BOLD)]
    lines += [screen.paint(line, _BOLD) for line in headline[1:]]
    lines += [screen.paint(line, _DIM) for line in _wrap(f"{facts(report)} {report.ticket.url or ''}", screen.width)]
    lines = [*map(str.rstrip, lines), "", *_wrap(report.summary, screen.width), ""]
    for section in sections(report):
        lines += map(str.rstrip, _section(section, screen))
        lines += _diffs(section, screen)
    lines += ["", *(screen.paint(line, _DIM) for line in _wrap(footer(report), screen.width))]
    return "\n".join(lines)


def _section(section: Section, screen: Screen) -> list[str]:
    margin = 2 if screen.width < NARROW else LABEL_WIDTH
    body: list[str] = []
    for number, item in enumerate(section.items, 1):
        room = screen.width - margin
        body += _code(item, room, screen) if isinstance(item, CodeItem) else _line(item, number, room, screen)
    label = screen.paint(section.label, _BOLD)
    indented = [" " * margin + line for line in body]
    if screen.width < NARROW or not body:
        return [label, *indented]
    return [label + indented[0][len(section.label) :], *indented[1:]]


def _diffs(section: Section, screen: Screen) -> Iterator[str]:
    """With no margin and no wrapping, so that `git apply` takes a copy."""
    for item in section.items:
        if isinstance(item, TextItem) and item.style == "diff":
            lines = printable(f"{item.text}\n").split("\n")
            yield from ("", *(screen.paint(line, _DIFF_COLOURS.get(line[:1])) for line in lines))


def _line(line: TextItem, number: int, room: int, screen: Screen) -> Iterator[str]:
    if line.style == "quote":
        for paragraph in line.text.split("\n"):
            yield from (screen.paint("| ", _DIM) + part for part in _wrap(paragraph, room - 2))
    elif line.style == "diff":
        return  # it follows its section
    elif line.style == "step":
        first, *rest = _wrap(line.text, room - 3)
        yield from (f"{number}. {first}", *(f"   {part}" for part in rest))
    else:
        yield from (screen.paint(part, _LINE_STYLES.get(line.style)) for part in _wrap(line.text, room))


def _code(code: CodeItem, room: int, screen: Screen) -> Iterator[str]:
    source = textwrap.dedent("\n".join(visible(text).replace("\n", " ").expandtabs(4) for _, text in code.lines))
    digits = len(str(code.lines[-1][0])) if code.lines else 0
    for (number, _), text in zip(code.lines, source.split("\n"), strict=False):
        marked = number == code.marked
        row = f"{'>' if marked else ' '} {number:>{digits}} | {text}".rstrip()
        yield screen.paint(shortened(row, room, "..."), _BOLD if marked else _DIM)


def _wrap(text: str, width: int) -> list[str]:
    """Paths and links stay whole, so that they can be copied."""
    text = " ".join(visible(text).split())
    if len(text) <= width:
        return [text]
    return textwrap.wrap(text, max(width, 10), break_long_words=False, break_on_hyphens=False)
