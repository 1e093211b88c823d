"""The text of an HTML body as its reader sees it. Zendesk's plain bodies keep hidden text; only the HTML shows it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from servers.zendesk.thread.markup import HtmlBudget, HtmlTooComplex, check_parsing_cost, without_markup
from servers.zendesk.thread.styles import TextStyle
from servers.zendesk.thread.stylesheet import Stylesheet

DEEPEST_QUOTE = 8
BULLET = "- "
LABEL_NODES = 30
STEPS_PER_NODE = 12

_NEVER_SHOWN = frozenset(("head", "script", "style", "title", "template", "svg", "-comment"))
_NOT_RENDERED = frozenset(("noscript", "noembed", "noframes", "iframe", "object", "datalist", "dialog", "rp"))
_PARAGRAPHS = frozenset(("p", "pre", "blockquote", "table", "ul", "ol", "hr", "h1", "h2", "h3", "h4", "h5", "h6"))
_BLOCKS = _PARAGRAPHS | {"div", "li", "tr", "dt", "dd", "section", "article", "header", "footer", "details", "summary"}
_SOURCE_BREAK = re.compile(r"[\r\n][\r\n \t]*")
_LINE_MARKUP = re.compile(r"<br|</(?:p|div|li)>\s*<(?:p|div|li)\b", re.I)


@dataclass(frozen=True)
class RenderedHtml:
    text: str
    had_hidden: bool  # or may have
    limit_passed: str | None = None  # if so, `text` is all of the text, hidden or not


class _TextBuilder:
    """Collects lines. A quotation's are marked with `>`, as in plain email."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.line: list[str] = []
        self.depth = 0
        self._after_text = False  # the last line is not blank

    def end_line(self) -> None:
        self.lines.append(("> " * min(self.depth, DEEPEST_QUOTE) + "".join(self.line)).rstrip())
        self._after_text = bool(self.lines[-1].strip("> "))
        self.line = []

    def end_block(self, *, gap: bool) -> None:
        written = "".join(self.line).strip()
        if written == BULLET.strip() and self.line[0] == BULLET:
            self.line = [BULLET]  # keep the bullet for the item's first paragraph
            return
        if written:
            self.end_line()
        self.line = []
        if gap and self._after_text:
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
            self.line.append(_SOURCE_BREAK.sub(" ", text) if "\n" in text or "\r" in text else text)


def render(html: str, budget: HtmlBudget | None = None) -> RenderedHtml:
    """Takes linear time and memory. HTML that would take more is read as plain text."""
    budget = budget or HtmlBudget()
    try:
        check_parsing_cost(html, budget)
        return _render(html, budget)
    except HtmlTooComplex as error:
        limit = str(error)
    except (RecursionError, OverflowError, ValueError):  # tinycss2, on endless brackets or digits
        limit = "CSS that cannot be parsed"
    return RenderedHtml(without_markup(html), had_hidden=True, limit_passed=limit)


def _render(html: str, budget: HtmlBudget) -> RenderedHtml:
    document = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)  # events make <select> quadratic
    sheet = Stylesheet(document, len(html), budget)
    had_hidden = False
    builder = _TextBuilder()
    # If no tag breaks a line, the source's own line breaks are kept.
    root = TextStyle(preformatted=not _LINE_MARKUP.search(html))
    # A stack, since a long chain of replies nests deeper than Python can recurse.
    stack: list[tuple[LexborNode | None, str, TextStyle, Iterator[LexborNode]]]
    stack = [(None, "", root, filter(None, [document.root]))]
    while stack:
        parent, parent_tag, style, children = stack[-1]
        for node in children:
            budget.spend(STEPS_PER_NODE)
            tag = node.tag or ""
            if tag == "-text":
                text = node.text_content or ""
                if style.hidden or style.maybe_hidden:
                    had_hidden = had_hidden or any(map(str.isalnum, text))
                if not style.hidden:
                    builder.write(text, preformatted=style.preformatted)
            elif tag not in _NEVER_SHOWN:
                own_style = _style_of(node, tag, style, sheet)
                if not own_style.removed:
                    _enter(node, tag, builder)
                stack.append((node, tag, own_style, node.iter(include_text=True)))
                break
        else:
            stack.pop()
            if parent and not (style.hidden if parent_tag == "a" else style.removed):
                _leave(parent, parent_tag, builder)
    builder.end_block(gap=False)
    return RenderedHtml("\n".join(builder.lines).strip("\n"), had_hidden)


def _style_of(node: LexborNode, tag: str, parent: TextStyle, sheet: Stylesheet) -> TextStyle:
    attributes = node.attributes
    if "hidden" in attributes or tag in _NOT_RENDERED:
        return replace(parent, removed=True)
    if tag in ("pre", "textarea"):
        parent = replace(parent, preformatted=True)
    if node.mem_id in sheet.maybe_hidden:
        parent = replace(parent, maybe_hidden=True)
    return sheet.style_of(node, attributes, parent)


def _enter(node: LexborNode, tag: str, builder: _TextBuilder) -> None:
    if tag == "br":
        builder.end_line()
    elif tag in _BLOCKS:
        builder.end_block(gap=_has_margin(node, tag))
    if tag == "blockquote":
        builder.depth += 1
    elif tag == "li":
        builder.line = [BULLET]
    elif tag in ("td", "th") and (before := "".join(part[-100:] for part in builder.line[-3:]).strip()):
        builder.line.append(" " if before.endswith((":", "=")) else " | ")  # a label stays next to its value


def _leave(node: LexborNode, tag: str, builder: _TextBuilder) -> None:
    if tag == "li" and builder.line == [BULLET]:
        builder.line = []
    if tag in _BLOCKS:
        builder.end_block(gap=_has_margin(node, tag))
    if tag == "blockquote":
        builder.depth -= 1
    elif tag == "a" and (target := node.attributes.get("href") or "").startswith(("http://", "https://")):
        label = _label_of(node)
        if label and label.rstrip("/") not in target:
            builder.line.append(f" ({target.split()[0]})")


def _label_of(link: LexborNode) -> str:
    """Only the start of a long one, since links can nest, and each would read all of those inside it."""
    nodes = islice(link.traverse(include_text=True), LABEL_NODES)
    return "".join(node.text_content or "" for node in nodes).strip()


def _has_margin(node: LexborNode, tag: str) -> bool:
    """Whether a blank line surrounds the element. Outlook writes each line as a paragraph with no margin."""
    return tag in _PARAGRAPHS and not (node.attributes.get("class") or "").endswith(("MsoNormal", "MsoPlainText"))
