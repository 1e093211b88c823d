"""Looks at HTML before it is parsed, and reads as plain text what would cost too much to parse.

The standard's tree construction is quadratic: a tag may search all open elements, and may copy all unclosed formatting
elements. `check_parsing_cost` works out an upper bound for both, so it takes every `<` for a tag, even in a comment.
"""

import html
import re
from collections import Counter
from dataclasses import dataclass

MOST_TAGS = 100_000  # a Zendesk comment has room for a fifth as many
MOST_ATTRIBUTES = 200  # of one element: the parser compares each with all before it
# Each of these two has a limit for each character, which keeps the cost linear, and one for the whole message.
SEARCHES_PER_CHARACTER, MOST_SEARCHES = 400, 100_000_000
COPIES_PER_CHARACTER, MOST_COPIES = 1, 400_000
STEPS_FOR_A_TICKET = 20_000_000  # a step is about a quarter of a microsecond
STEPS_PER_TAG, SEARCHES_PER_STEP = 10, 50
IDENTICAL_COPIES = 3  # the standard reopens no more formatting elements that are alike

_SPACE = r"\t\n\f\r "
_ATTRIBUTE = rf"""[^{_SPACE}/>][^{_SPACE}/>=]*+(?:[{_SPACE}]*+=[{_SPACE}]*+(?:"[^"]*+"?|'[^']*+'?|[^{_SPACE}>]*+))?+"""
_TAG = rf"(?P<end>/?)(?P<name>[a-zA-Z][^{_SPACE}/>]*+)(?P<attributes>(?:[{_SPACE}/]++|{_ATTRIBUTE})*+)>?"
_ATTRIBUTES = re.compile(_ATTRIBUTE)
_EVERY_TAG = re.compile(rf"<(?=(?P<tag>{_TAG})|[!?/])")
_MARKUP = re.compile(rf"<(?:!--.*?(?:-->|\Z)|(?i:(script|style)\b.*?(?:</\1[^>]*+>?|\Z))|{_TAG}|[!?/][^>]*+>?)", re.S)

_FORMATTING = frozenset(
    ("a", "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u")
)
_ALWAYS_EMPTY = frozenset(("br", "img", "hr", "meta", "embed"))  # other void elements can nest inside <svg>
_RAW_TEXT = frozenset(
    ("script", "style", "title", "textarea", "xmp", "iframe", "noembed", "noframes", "noscript", "plaintext")
)
_LINE_BREAKS = frozenset(("br", "p", "div", "li", "tr", "pre", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6"))


class HtmlTooComplex(Exception):
    """The message names the limit that was passed."""


@dataclass
class HtmlBudget:
    """The work that all the messages of one ticket may take together."""

    steps_left: int = STEPS_FOR_A_TICKET

    def spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise HtmlTooComplex("too much markup in the whole thread")


class _OpenElements:
    """The elements that may still be open. One counts as closed only if its end tag is certain to close it."""

    def __init__(self) -> None:
        self.depth = 0
        self.formatting_size = 0  # in nodes: what the parser makes if it reopens them all
        self._closable: list[tuple[str, str, int]] = []
        self._formatting: Counter[str] = Counter()

    def open(self, name: str, tag: str, size: int) -> None:
        self.depth += 1
        self._closable.append((name, tag, size))
        if name in _FORMATTING:
            self._formatting[tag] += 1
            if self._formatting[tag] <= IDENTICAL_COPIES:
                self.formatting_size += size

    def close(self, name: str) -> None:
        if not self._closable or self._closable[-1][0] != name:
            return
        _, tag, size = self._closable.pop()
        self.depth -= 1
        if name in _FORMATTING:
            if self._formatting[tag] <= IDENTICAL_COPIES:
                self.formatting_size -= size
            self._formatting[tag] -= 1

    def leave_open(self) -> None:
        """For a place after which an end tag may be mere text, such as the start of a comment."""
        self._closable.clear()


def check_parsing_cost(source: str, budget: HtmlBudget) -> None:
    """Raises HtmlTooComplex unless the source can be parsed in linear time and memory."""
    if source.count("<") > MOST_TAGS:
        raise HtmlTooComplex(f"over {MOST_TAGS:,} tags")
    searches_left = min(MOST_SEARCHES, SEARCHES_PER_CHARACTER * len(source))
    copies_left = min(MOST_COPIES, COPIES_PER_CHARACTER * len(source))
    characters_left = 4 * len(source)  # tags overlap only where an attribute holds markup
    elements, root_attributes = _OpenElements(), 0
    for found in _EVERY_TAG.finditer(source):
        tag, is_end_tag, name, attribute_text = found.groups("")
        name = name.lower()
        attributes = len(_ATTRIBUTES.findall(attribute_text)) if attribute_text else 0
        if name in ("html", "body"):  # a repeated one adds its attributes to the first
            root_attributes += attributes
        if attributes > MOST_ATTRIBUTES or root_attributes > 10 * MOST_ATTRIBUTES:
            raise HtmlTooComplex(f"an element with over {MOST_ATTRIBUTES} attributes")
        if is_end_tag:
            elements.close(name)
        elif tag and name not in _ALWAYS_EMPTY:
            elements.open(name, tag, 1 + attributes + len(tag) // 100)
        if not tag or "<" in tag or name in _RAW_TEXT:
            elements.leave_open()
        budget.spend(STEPS_PER_TAG + attributes + elements.depth // SEARCHES_PER_STEP)
        characters_left -= len(tag)
        searches_left -= elements.depth
        if name != "br":
            copies_left -= elements.formatting_size
        if characters_left < 0 or searches_left < 0 or copies_left < 0:
            raise HtmlTooComplex("too many nested or unclosed tags")


def without_markup(source: str) -> str:
    """All the text between the tags, whether or not a reader would see it."""

    def replacement(found: re.Match[str]) -> str:
        name = (found["name"] or "").lower()
        if found["end"]:
            return ""
        return "\n" if name in _LINE_BREAKS else " " if name in ("td", "th") else ""

    text = _MARKUP.sub(replacement, source)
    # Python refuses to convert a number of thousands of digits, and no character has one of even eight.
    return html.unescape(re.sub(r"&#0*+(\d{0,8}+)\d*+", r"&#\1", text)).strip("\n")
