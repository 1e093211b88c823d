"""Matches CSS selectors in linear time.

The parser's own matcher backtracks, which is exponential in a selector's length. It is given only one compound selector
at a time, such as `td.price`, and the combinators between them are worked out here, on sets of elements.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import tinycss2
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from servers.zendesk.thread.markup import HtmlBudget, HtmlTooComplex

STEPS_PER_CHARACTER, MOST_STEPS = 20, 5_000_000
_COMBINATORS = (">", "+", "~")
_OLD_PSEUDO_ELEMENTS = ("before", "after", "first-letter")
_LISTS = ("not", "is", "where")
_COUNTING = ("nth-child", "nth-last-child", "nth-of-type", "nth-last-of-type")

Specificity = tuple[int, int, int]


@dataclass
class CompoundSelector:
    combinator: str  # that joins it to the one before
    plain: str = ""  # its type, ids, classes and attributes
    pseudo: str = ""
    names: list[str] = field(default_factory=list)  # its ids and classes


@dataclass
class CssSelector:
    compounds: list[CompoundSelector]
    specificity: Specificity
    exact: bool  # false if a condition was left out, so that it may match too much


def selectors_in(prelude: Sequence[Any]) -> Iterator[CssSelector]:
    """Each selector of a comma-separated list, except those of pseudo-elements, which hold none of the text."""
    for tokens in split_at_commas(prelude):
        if selector := _selector(tokens):
            yield selector


def split_at_commas(tokens: Sequence[Any]) -> list[list[Any]]:
    parts: list[list[Any]] = [[]]
    for token in tokens:
        if token == ",":
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def _selector(tokens: list[Any]) -> CssSelector | None:
    compounds: list[CompoundSelector] = []
    combinator, exact = " ", True
    ids = classes = types = 0
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "whitespace" or token in _COMBINATORS:
            combinator = token.value if token.type == "literal" else combinator or " "
            continue
        if combinator:
            compounds.append(CompoundSelector(combinator))
            combinator = ""
        compound = compounds[-1]
        if before == ":":
            if token == ":" or (token.type == "ident" and token.lower_value in _OLD_PSEUDO_ELEMENTS):
                return None
            classes += 1
            if token.type == "ident" or _is_cheap_function(token):
                compound.pseudo += f":{token.serialize()}"
            else:
                exact = False
        elif token == "&":
            exact = False
        elif token != ":":
            compound.plain += token.serialize()
            is_class = before == "." and token.type == "ident"
            if is_class or token.type == "hash":
                compound.names.append(token.value.lower())
            ids += token.type == "hash"
            classes += is_class or token.type == "[] block"
            types += token.type == "ident" and not is_class
    return CssSelector(compounds, (ids, classes, types), exact) if compounds else None


def _is_cheap_function(token: Any) -> bool:
    """True for `:not(.a, .b)` or `:nth-child(2n)`, which hold no combinator and no further function."""
    if token.type != "function":
        return False
    if token.lower_name in _COUNTING:
        return not any(each.type == "ident" and each.lower_value == "of" for each in token.arguments)
    parts = (tinycss2.serialize(part).strip() for part in split_at_commas(token.arguments))
    return token.lower_name in _LISTS and not any(mark in part for part in parts for mark in " \t\n>+~|(")


class SelectorMatcher:
    """Finds elements by their `mem_id`. Raises HtmlTooComplex when the work passes what the source's size allows."""

    def __init__(self, document: LexborHTMLParser, characters: int, budget: HtmlBudget) -> None:
        self._document, self._characters, self._budget = document, characters, budget
        self._steps_left = min(MOST_STEPS, STEPS_PER_CHARACTER * characters)
        self._found: dict[str, set[int] | None] = {}
        self._parent: dict[int, int] = {}
        self._previous: dict[int, int] = {}
        self._names: set[str] = set()
        self._sibling_pairs = 0
        last_child: dict[int, tuple[int, int]] = {}
        for node in document.css("*"):
            parent = self._parent[node.mem_id] = node.parent.mem_id if node.parent else 0
            self._previous[node.mem_id], earlier = last_child.get(parent, (0, 0))
            last_child[parent] = node.mem_id, earlier + 1
            self._sibling_pairs += earlier
            self._names.update(f"{node.attrs.get('class') or ''} {node.id or ''}".lower().split())

    def spend(self, steps: int) -> None:
        self._budget.spend(steps)
        self._steps_left -= steps
        if self._steps_left < 0:
            raise HtmlTooComplex("too many style rules for its elements")

    def match(self, selector: CssSelector) -> tuple[set[int], bool]:
        """The elements, and whether they are exactly those that the selector means."""
        matched: set[int] = set()
        exact = selector.exact
        if not all(self._names.issuperset(compound.names) for compound in selector.compounds):
            return matched, exact
        for place, compound in enumerate(selector.compounds):
            candidates = self._find(compound.plain + compound.pseudo or "*")
            if candidates is None:  # a browser may know a pseudo-class that the parser does not
                candidates, exact = self._find(compound.plain or "*") or set(), False
            self.spend(len(candidates))
            matched = self._related(candidates, compound.combinator, matched) if place else candidates
            if not matched:
                break
        return matched, exact

    def _find(self, compound: str) -> set[int] | None:
        if compound not in self._found:
            one_pass = len(self._parent) // 8 + self._characters // 200 + 1
            self.spend(one_pass * (1 + len(compound) // 16) + compound.count(":") * self._sibling_pairs // 200)
            self._found[compound] = None
            with suppress(SelectolaxError):
                self._found[compound] = {node.mem_id for node in self._document.css(compound)}
        return self._found[compound]

    def _related(self, candidates: set[int], combinator: str, earlier: set[int]) -> set[int]:
        """The candidates that follow one of `earlier` in the way that the combinator asks."""
        step = self._parent if combinator in " >" else self._previous
        if combinator in ">+":
            return {element for element in candidates if step.get(element) in earlier}
        leads_to_earlier = dict.fromkeys(earlier, True) | {0: False}
        for element in candidates:
            path = [step.get(element, 0)]
            while path[-1] not in leads_to_earlier:
                path.append(step.get(path[-1], 0))
            leads_to_earlier.update(dict.fromkeys(path, leads_to_earlier[path[-1]]))
        self.spend(len(leads_to_earlier) + 2 * len(candidates))
        return {element for element in candidates if leads_to_earlier[step.get(element, 0)]}
