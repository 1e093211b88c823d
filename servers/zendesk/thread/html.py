"""The text of an HTML body as its reader sees it. Zendesk's plain bodies keep hidden text; only the HTML shows it."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from servers.common.errors import SourceError
from servers.zendesk.thread.styles import TextStyle, rules, styled

MOST_TAGS = 100_000  # a Zendesk comment has room for a fifth as many
MOST_STYLE_WORK = 2_000_000  # rules times tags, as each rule is matched against the whole document
DEEPEST_QUOTE = 8
BULLET = "- "

_NEVER_SHOWN = frozenset(("head", "script", "style", "title", "template", "svg", "-comment"))
_NOT_RENDERED = frozenset(("noscript", "noembed", "noframes", "iframe", "object", "datalist", "dialog", "rp"))
_PARAGRAPHS = frozenset(("p", "pre", "blockquote", "table", "ul", "ol", "hr", "h1", "h2", "h3", "h4", "h5", "h6"))
_BLOCKS = _PARAGRAPHS | {"div", "li", "tr", "dt", "dd", "section", "article", "header", "footer", "details", "summary"}
_PRESENTATION = {"bgcolor": "background-color", "color": "color"}
_SOURCE_BREAK = re.compile(r"[\r\n][\r\n \t]*")
_LINE_MARKUP = re.compile(r"<br|</(?:p|div|li)>\s*<(?:p|div|li)\b", re.I)


@dataclass(frozen=True)
class RenderedHtml:
    text: str
    had_hidden: bool


class _TextBuilder:
    """Collects lines. A quotation's are marked with `>`, as in plain email."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.line: list[str] = []
        self.depth = 0

    def end_line(self) -> None:
        self.lines.append(("> " * min(self.depth, DEEPEST_QUOTE) + "".join(self.line)).rstrip())
        self.line = []

    def end_block(self, *, gap: bool) -> None:
        if self.line[:1] == [BULLET] and not "".join(self.line[1:]).strip():
            self.line = [BULLET]  # keep the bullet for the item's first paragraph
            return
        if any(part.strip() for part in self.line):
            self.end_line()
        self.line = []
        if gap and self.lines and self.lines[-1].strip("> "):
            self.end_line()

    def write(self, text: str, *, preformatted: bool) -> None:
        if preformatted:
            first, *rest = text.split("\n")
            self.line.append(first)
            for part in rest:
                self.end_line()
                self.line.append(part)
            return
        if not self.line:
            text = text.lstrip("\r\n")
        # A browser would collapse runs of spaces. They are kept, as they may be a pasted trace's indentation.
        if text:
            self.line.append(_SOURCE_BREAK.sub(" ", text))


def render(html: str) -> RenderedHtml:
    if (tags := html.count("<")) > MOST_TAGS:
        raise SourceError("invalid", f"A message has over {MOST_TAGS:,} HTML tags. Give it as plain text instead.")
    document = LexborHTMLParser(html)
    found = list(dict.fromkeys(rule for style in document.tags("style") for rule in rules(style.text())))
    most_rules = MOST_STYLE_WORK // max(tags, 1)
    sheet = _stylesheet(document, found[:most_rules])
    had_hidden = len(found) > most_rules  # a rule that was not applied may hide something
    builder = _TextBuilder()
    # If no tag breaks a line, the source's own line breaks are kept.
    root = TextStyle(preformatted=not _LINE_MARKUP.search(html))
    # A stack, since a long chain of replies nests deeper than Python can recurse.
    stack: list[tuple[LexborNode, TextStyle, bool]] = [(document.root, root, False)] if document.root else []
    while stack:
        node, text_style, leaving = stack.pop()
        tag = node.tag or ""
        if leaving:
            _leave(node, tag, builder)
        elif tag == "-text":
            text = node.text_content or ""
            if text_style.hidden:
                had_hidden = had_hidden or any(map(str.isalnum, text))
            else:
                builder.write(text, preformatted=text_style.preformatted)
        elif tag not in _NEVER_SHOWN:
            text_style = _style_of(node, tag, text_style, sheet.get(node.mem_id, ""))
            if not text_style.removed:
                _enter(node, tag, builder)
                if tag != "a" or not text_style.hidden:
                    stack.append((node, text_style, True))
            stack.extend((child, text_style, False) for child in reversed(list(node.iter(include_text=True))))
    builder.end_block(gap=False)
    return RenderedHtml("\n".join(builder.lines).strip("\n"), had_hidden)


def _stylesheet(document: LexborHTMLParser, found: list[tuple[str, str]]) -> dict[int, str]:
    """The declarations that the document's own style elements give each node."""
    css: dict[int, str] = defaultdict(str)
    for selector, declarations in found:
        with suppress(SelectolaxError):
            for node in document.css(selector):
                css[node.mem_id] += declarations + ";"
    return css


def _style_of(node: LexborNode, tag: str, parent: TextStyle, css: str) -> TextStyle:
    attributes = node.attributes
    if "hidden" in attributes or tag in _NOT_RENDERED:
        return replace(parent, removed=True)
    if tag in ("pre", "textarea"):
        parent = replace(parent, preformatted=True)
    old_style = "".join(f"{name}:{attributes[old]};" for old, name in _PRESENTATION.items() if old in attributes)
    css = old_style + css + (attributes.get("style") or "")
    return styled(parent, css) if css else parent


def _enter(node: LexborNode, tag: str, builder: _TextBuilder) -> None:
    if tag == "br":
        builder.end_line()
    elif tag in _BLOCKS:
        builder.end_block(gap=_has_margin(node, tag))
    if tag == "blockquote":
        builder.depth += 1
    elif tag == "li":
        builder.line = [BULLET]
    elif tag in ("td", "th") and (before := "".join(builder.line[-3:]).strip()):
        builder.line.append(" " if before.endswith((":", "=")) else " | ")  # a label stays next to its value


def _leave(node: LexborNode, tag: str, builder: _TextBuilder) -> None:
    if tag == "li" and builder.line == [BULLET]:
        builder.line = []
    if tag in _BLOCKS:
        builder.end_block(gap=_has_margin(node, tag))
    if tag == "blockquote":
        builder.depth -= 1
    elif tag == "a" and (target := node.attributes.get("href") or "").startswith(("http://", "https://")):
        label = node.text().strip()
        if label and label.rstrip("/") not in target:
            builder.line.append(f" ({target.split()[0]})")


def _has_margin(node: LexborNode, tag: str) -> bool:
    """Whether a blank line surrounds the element. Outlook writes each line as a paragraph with no margin."""
    return tag in _PARAGRAPHS and not (node.attributes.get("class") or "").endswith(("MsoNormal", "MsoPlainText"))
