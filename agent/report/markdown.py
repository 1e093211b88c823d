"""The report as Markdown. Text from a ticket stays text: it can make no link, image, mention or HTML."""

import re

from agent.report.outline import CodeItem, Section, TextItem, facts, footer, sections, ticket_name, verdict_name
from agent.report.schema import Report
from servers.common.text.clean import printable, visible

# Renderers turn bare addresses and @names into links whatever is escaped, but never inside a code span.
_ACTIVE = re.compile(
    r"(?P<linkable>(?<!\S)\S*?(?:://|www\.|@)(?:\S*[^\s;,])?)|(?<![^\W_])_|_(?![^\W_])|[\\`*\[\]<>&|~#$!{}]|^[-+]|(?<=^\d)[.)]"
)


def as_markdown(report: Report) -> str:
    title = f"## {verdict_name(report).capitalize()}: {escaped(f'{ticket_name(report)} {report.ticket.subject}')}"
    blocks = [title, escaped(f"{facts(report)} {report.ticket.url or ''}"), f"**Summary** {escaped(report.summary)}"]
    shown = sections(report)
    blocks += [block for section in shown for block in _section(section)]
    cited = {each for section in shown for each in section.cites}
    rows = [f"- {each.id}, {escaped(f'{each.tool}: {each.excerpt}')}" for each in report.evidence if each.id in cited]
    return "\n\n".join([*blocks, *(["**Evidence**", "\n".join(rows)] if rows else []), escaped(footer(report))])


def escaped(text: str) -> str:
    """One line of literal text."""

    def escape(match: re.Match[str]) -> str:
        return f"`{match[0].replace('`', '')}`" if match["linkable"] else f"\\{match[0]}"

    return _ACTIVE.sub(escape, " ".join(visible(text).split()))


def _section(section: Section) -> list[str]:
    blocks = [f"**{section.label}**" + (f" ({', '.join(section.cites)})" if section.cites else "")]
    in_list = False
    for number, item in enumerate(section.items, 1):
        match item:
            case CodeItem():
                rows = (f"{'>' if each == item.marked else ' '} {each} | {text}" for each, text in item.lines)
                blocks.append(fenced("\n".join(rows)))
                in_list = False
            case TextItem(style="quote"):
                blocks.append(fenced(item.text))
            case TextItem(style="diff"):
                blocks.append(_fenced_as(printable(f"{item.text}\n").removesuffix("\n"), "diff"))
            case TextItem():
                row = f"{f'{number}.' if item.style == 'step' else '-'} {escaped(item.text)}"
                blocks.append(f"{blocks.pop()}\n{row}" if in_list else row)
                in_list = True
    return blocks


def fenced(text: str) -> str:
    return _fenced_as(visible(text), "text")


def _fenced_as(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
