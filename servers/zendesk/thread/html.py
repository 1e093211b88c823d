"""The text of an HTML body as its reader sees it. Zendesk's plain bodies keep hidden text; only the HTML shows it."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from servers.common.errors import SourceError
from servers.zendesk.thread.styles import Look, rules, styled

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
_LAID_OUT = re.compile(r"<br|</(?:p|div|li)>\s*<(?:p|div|li)\b", re.I)


@dataclass(frozen=True)
class Rendered:
    text: str
    had_hidden: bool


class _Page:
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
            self.line = [BULLET]  # it waits for the item's first paragraph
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
        # Spaces are kept, though a browser joins them: they are the indentation of a pasted trace.
        elif kept := _SOURCE_BREAK.sub(" ", text) if self.line else _SOURCE_BREAK.sub(" ", text.lstrip("\r\n")):
            self.line.append(kept)


def render(html: str) -> Rendered:
    if (tags := html.count("<")) > MOST_TAGS:
        raise SourceError("invalid", f"A message has over {MOST_TAGS:,} HTML tags. Give it as plain text instead.")
    document = LexborHTMLParser(html)
    found = list(dict.fromkeys(rule for style in document.tags("style") for rule in rules(style.text())))
    affordable = MOST_STYLE_WORK // max(tags, 1)
    sheet = _stylesheet(document, found[:affordable])
    had_hidden = len(found) > affordable  # a rule that was not applied may hide something
    page = _Page()
    # With no markup to end its lines, a body means the line ends that it has.
    root = Look(preformatted=not _LAID_OUT.search(html))
    # A stack, since a long chain of replies nests deeper than Python can recurse.
    stack: list[tuple[LexborNode, Look, bool]] = [(document.root, root, False)] if document.root else []
    while stack:
        node, look, leaving = stack.pop()
        tag = node.tag or ""
        if leaving:
            _leave(node, tag, page)
        elif tag == "-text":
            text = node.text_content or ""
            if look.hidden:
                had_hidden = had_hidden or any(map(str.isalnum, text))
            else:
                page.write(text, preformatted=look.preformatted)
        elif tag not in _NEVER_SHOWN:
            look = _look(node, tag, look, sheet.get(node.mem_id, ""))
            if not look.removed:
                _enter(node, tag, page)
                if tag != "a" or not look.hidden:
                    stack.append((node, look, True))
            stack.extend((child, look, False) for child in reversed(list(node.iter(include_text=True))))
    page.end_block(gap=False)
    return Rendered("\n".join(page.lines).strip("\n"), had_hidden)


def _stylesheet(document: LexborHTMLParser, found: list[tuple[str, str]]) -> dict[int, str]:
    """The declarations that the document's own style elements give each node."""
    css: dict[int, str] = defaultdict(str)
    for selector, declarations in found:
        with suppress(SelectolaxError):
            for node in document.css(selector):
                css[node.mem_id] += declarations + ";"
    return css


def _look(node: LexborNode, tag: str, parent: Look, css: str) -> Look:
    attributes = node.attributes
    if "hidden" in attributes or tag in _NOT_RENDERED:
        return replace(parent, removed=True)
    if tag in ("pre", "textarea"):
        parent = replace(parent, preformatted=True)
    old_style = "".join(f"{name}:{attributes[old]};" for old, name in _PRESENTATION.items() if old in attributes)
    css = old_style + css + (attributes.get("style") or "")
    return styled(parent, css) if css else parent


def _enter(node: LexborNode, tag: str, page: _Page) -> None:
    if tag == "br":
        page.end_line()
    elif tag in _BLOCKS:
        page.end_block(gap=_stands_apart(node, tag))
    if tag == "blockquote":
        page.depth += 1
    elif tag == "li":
        page.line = [BULLET]
    elif tag in ("td", "th") and (before := "".join(page.line[-3:]).strip()):
        page.line.append(" " if before.endswith((":", "=")) else " | ")  # a label stays next to its value


def _leave(node: LexborNode, tag: str, page: _Page) -> None:
    if tag == "li" and page.line == [BULLET]:
        page.line = []
    if tag in _BLOCKS:
        page.end_block(gap=_stands_apart(node, tag))
    if tag == "blockquote":
        page.depth -= 1
    elif tag == "a" and (target := node.attributes.get("href") or "").startswith(("http://", "https://")):
        label = node.text().strip()
        if label and label.rstrip("/") not in target:
            page.line.append(f" ({target.split()[0]})")


def _stands_apart(node: LexborNode, tag: str) -> bool:
    """Outlook writes each line as a paragraph with no margin."""
    return tag in _PARAGRAPHS and not (node.attributes.get("class") or "").endswith(("MsoNormal", "MsoPlainText"))
