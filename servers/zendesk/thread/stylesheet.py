"""Works out which declarations a document's style elements and attributes give each of its elements."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import tinycss2
from selectolax.lexbor import LexborHTMLParser, LexborNode

from servers.zendesk.thread import media
from servers.zendesk.thread.markup import HtmlBudget, HtmlTooComplex
from servers.zendesk.thread.selectors import CssSelector, SelectorMatcher, Specificity, selectors_in
from servers.zendesk.thread.styles import CssValue, Declarations, TextStyle, declarations, styled

MOST_CSS = 500_000  # characters, not counting repeats. Bootstrap has half as many.
DEEPEST_RULE = 8
STEPS_PER_CSS_CHARACTER = 6
LONGEST_CACHED_STYLE = 500

_PRESENTATION = {"bgcolor": "background-color:{}", "color": "color:{}", "background": "background-image:url(a)"}
_STYLING_ATTRIBUTES = frozenset(("style", *_PRESENTATION))
_GROUPS = ("supports", "layer", "container", "scope")


class CssRule(NamedTuple):
    selectors: list[CssSelector]
    declared: Declarations
    screens: Sequence[media.Desktop]  # on which it applies


class Stylesheet:
    """Raises HtmlTooComplex."""

    def __init__(self, document: LexborHTMLParser, characters: int, budget: HtmlBudget) -> None:
        self._budget = budget
        self._css_left = MOST_CSS
        self._inline: dict[str, Declarations] = {}
        self._matched: dict[int, list[tuple[Specificity, int]]] = defaultdict(list)  # each rule by its place
        self._styles: dict[object, TextStyle] = {}  # most of a mail's elements are styled like an earlier one
        self.maybe_hidden: set[int] = set()  # on some screens, or by a selector that is only partly understood
        # Each quoted reply repeats its style element, and the last copy is the one that wins.
        sheets = [(style.text(), style.attrs.get("media") or "") for style in document.tags("style")]
        self._rules = [rule for sheet in list(dict.fromkeys(sheets[::-1]))[::-1] for rule in self._rules_of(*sheet)]
        if self._rules:
            matcher = SelectorMatcher(document, characters, budget)
            for place, rule in enumerate(self._rules):
                self._apply(place, rule, matcher)

    def style_of(self, node: LexborNode, attributes: dict[str, str | None], parent: TextStyle) -> TextStyle:
        matched = self._matched.get(node.mem_id, ())
        if not matched and _STYLING_ATTRIBUTES.isdisjoint(attributes):
            return parent
        key = (parent, *map(attributes.get, _STYLING_ATTRIBUTES), *matched)
        if not (style := self._styles.get(key)):
            old_style = ";".join(
                css.format(attributes[old]) for old, css in _PRESENTATION.items() if attributes.get(old)
            )
            by_rules = [self._rules[place].declared for _, place in sorted(matched)]
            declared = _cascade([self._parsed(old_style), *by_rules, self._parsed(attributes.get("style") or "")])
            style = self._styles[key] = styled(parent, declared) if declared else parent
        return style

    def _parsed(self, css: str) -> Declarations:
        if css not in self._inline:
            self._count(css)
            self._inline[css] = _cached_declarations(css) if len(css) <= LONGEST_CACHED_STYLE else _declarations(css)
        return self._inline[css]

    def _count(self, css: str) -> None:
        self._css_left -= len(css)
        if self._css_left < 0:
            raise HtmlTooComplex(f"over {MOST_CSS:,} characters of CSS")
        self._budget.spend(STEPS_PER_CSS_CHARACTER * len(css))

    def _rules_of(self, css: str, queries: str) -> Iterator[CssRule]:
        self._count(queries + css)
        tokens = _tokens(queries)
        screens = [screen for screen in media.SCREENS if media.holds(tokens, screen)]
        return _rules(tinycss2.parse_stylesheet(_tokens(css)), [], screens, 0)

    def _apply(self, place: int, rule: CssRule, matcher: SelectorMatcher) -> None:
        hides = styled(TextStyle(), rule.declared).hidden
        for selector in rule.selectors:
            elements, exact = matcher.match(selector)
            matcher.spend(1 + len(elements) * (2 + len(rule.declared)))
            if exact and media.SCREENS[0] in rule.screens:
                for element in elements:
                    self._matched[element].append((selector.specificity, place))
            elif hides:
                self.maybe_hidden |= elements


def _tokens(css: str) -> Any:
    return tinycss2.parse_component_value_list(css, skip_comments=True)


def _declarations(css: str) -> Declarations:
    return declarations(tinycss2.parse_blocks_contents(_tokens(css)))


# A mail program writes the same few styles into every message.
_cached_declarations = lru_cache(maxsize=1024)(_declarations)


def _cascade(layers: Iterable[Declarations]) -> Declarations:
    """A later layer wins, unless only the earlier value is important."""
    winners: dict[str, CssValue] = {}
    for layer in layers:
        for name, value in layer.items():
            if value.important or name not in winners or not winners[name].important:
                winners[name] = value
    return winners


def _rules(
    contents: Sequence[Any], selectors: list[CssSelector], screens: Sequence[media.Desktop], depth: int
) -> Iterator[CssRule]:
    """The rules of a block that bear on visibility. `selectors` are those of the rule around it, if there is one."""
    if depth > DEEPEST_RULE:
        raise HtmlTooComplex(f"style rules nested over {DEEPEST_RULE} deep")
    if not screens:
        return
    if selectors and (declared := declarations(contents)):
        yield CssRule(selectors, declared, screens)
    for rule in contents:
        inner_selectors, inner_screens = selectors, screens
        if rule.type == "qualified-rule":
            inner_selectors = list(selectors_in(rule.prelude))
            for selector in inner_selectors:
                selector.exact &= not selectors  # a nested rule is matched without the one around it
        elif rule.type != "at-rule" or not rule.content:
            continue
        elif rule.lower_at_keyword == "media":
            inner_screens = [screen for screen in screens if media.holds(rule.prelude, screen)]
        elif rule.lower_at_keyword not in _GROUPS:
            continue
        elif rule.lower_at_keyword == "supports" and tinycss2.serialize(rule.prelude).split()[:1] == ["not"]:
            inner_screens = [screen for screen in screens if screen.has_unknown_features]
        yield from _rules(tinycss2.parse_blocks_contents(rule.content), inner_selectors, inner_screens, depth + 1)
