"""Zendesk's search syntax, read once for both back ends.

Words match redacted text only, and no filter takes a pattern, so that a search cannot be used to guess a secret.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

from Stemmer import Stemmer

from servers.common.errors import SourceError
from servers.common.text.clean import visible
from servers.zendesk.query_filters import FILTER_KEYS, checked_values, refuse_near_miss

MOST_TERMS = 64  # Zendesk's limit

_TEXTS = {"subject": "subject", "description": "body", "body": "body", "comment": "body", "fieldvalue": "body"}
_ALIASES = {"tag": "tags", "type": "ticket_type", **{f"{name}_id": name for name in FILTER_KEYS}}
_CONNECTIVES = {"AND": "AND", "&&": "AND", "OR": "OR", "|": "OR", "||": "OR", "NOT": "NOT"}

# A key that we know may have spaces around its operator. In `KeyError: JPY`, they part two words.
_KEYS = "|".join((*FILTER_KEYS, *_TEXTS, *_ALIASES, r"custom_field_\d+"))
_KNOWN_KEY = rf"(?P<known>(?i:{_KEYS}))\s*(?P<known_op>[<>!=]=|[:<>=])\s*"
_TERM = re.compile(
    r"(?=\S)(?P<not>[-\u2013\u2014\u2212])?(?P<bracket>\(+)?"
    rf"(?:{_KNOWN_KEY}|(?P<key>[A-Za-z_]\w*)(?P<op>:|[<>]=?))?"
    r'(?:"(?P<phrase>[^"]*)"?|(?P<word>[^\s"]*))'
)
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_WORD = re.compile(r"[^\W_]+")

# The full-text table for word searches. The database keeps one, and Zendesk's hits are rechecked in one in memory.
WORDS_TABLE = "CREATE VIRTUAL TABLE words USING fts5(subject, body, tokenize='porter unicode61')"


@dataclass(frozen=True)
class SearchFilter:
    key: str
    operator: str
    value: str
    negated: bool


IS_SOLVED = SearchFilter("status", ">=", "solved", negated=False)


@dataclass(frozen=True)
class SearchPhrase:
    text: str
    column: str | None
    prefix: bool
    negated: bool
    bare: bool = False  # a word without quotes, which Zendesk matches as a prefix

    def as_fts(self) -> str:
        words = " ".join(_WORD.findall(searchable(self.text)))
        column = f"{self.column}:" if self.column else ""
        # The index stems a prefix too, so only a word that is its own stem can be one: "billing" would find "billion".
        starts_words = self.bare and words.isalpha() and Stemmer("porter").stemWord(words.lower()) == words.lower()
        wildcard = "*" if self.prefix or starts_words else ""
        return f'{column}"{words}"{wildcard}'


SearchTerm = SearchFilter | SearchPhrase


@dataclass(frozen=True)
class TicketQuery:
    filters: Sequence[SearchFilter] = ()
    phrases: Sequence[SearchPhrase] = ()

    @property
    def wanted(self) -> str:
        """An FTS5 expression that a ticket must match, or an empty string."""
        return " AND ".join(phrase.as_fts() for phrase in self.phrases if not phrase.negated)

    @property
    def unwanted(self) -> str:
        """An FTS5 expression that a ticket must not match, or an empty string."""
        return " OR ".join(phrase.as_fts() for phrase in self.phrases if phrase.negated)


def searchable(text: str) -> str:
    """Puts spaces around Chinese, Japanese and Korean characters, so that FTS5 finds a phrase inside a sentence."""
    return text if text.isascii() else _UNSPACED.sub(r" \g<0> ", text)


def parse(text: str) -> TicketQuery:
    """Raises SourceError for a search that could be taken to mean something else, with the right spelling."""
    terms: list[SearchTerm] = []
    connectives: list[str] = []  # the AND, OR and NOT since the last term
    for token in _TERM.finditer(visible(text).replace("\u201c", '"').replace("\u201d", '"')):
        if token[0].upper() in _CONNECTIVES:
            connectives.append(token[0])
        elif new := _terms_of(token):
            _append(terms, connectives, new)
            connectives = []
        if len(terms) + len(connectives) > MOST_TERMS:
            raise SourceError("invalid", f"A search takes at most {MOST_TERMS} terms. For a whole report, use `like`.")
    _append(terms, connectives, [])
    if not terms:
        raise SourceError("invalid", "The search is empty. Give words, or a filter such as status:open.")
    filters = [each for each in terms if isinstance(each, SearchFilter)]
    phrases = [each for each in terms if isinstance(each, SearchPhrase)]
    return TicketQuery([each for each in filters if (each.key, each.value) != ("ticket_type", "ticket")], phrases)


def _append(terms: list[SearchTerm], connectives: list[str], new: Sequence[SearchTerm]) -> None:
    """Zendesk has no AND, OR or NOT. Each is honoured where its meaning is plain and Zendesk can say the same."""
    first = new[0] if new else None
    for typed in connectives:
        connective = _CONNECTIVES[typed.upper()]
        before = terms[-1] if terms else None
        beside_filter = isinstance(first, SearchFilter) or (connective != "NOT" and isinstance(before, SearchFilter))
        if typed.isalpha() and not typed.isupper() and not beside_filter:  # as in `does not work`
            terms.append(SearchPhrase(typed, None, prefix=False, negated=False))
        elif connective == "NOT":
            if not isinstance(first, SearchFilter):  # it may be a word of an error, as in `404 NOT FOUND`
                word = first.text if first else "WORD"
                word = f'"{word}"' if " " in word else word
                raise SourceError("invalid", f"To leave out {word}, write -{word}. To find the word NOT, quote it.")
            new = [replace(each, negated=not each.negated) for each in new]
        elif connective == "OR" and (len(connectives) > 1 or not _are_alternatives(before, first)):
            advice = "For anything else, search once for each. To find the word OR, quote it."
            raise SourceError("invalid", f"OR joins values of one filter, as in status:new OR status:open. {advice}")
        elif connective == "AND" and len(connectives) == 1 and _are_alternatives(before, first):
            new = [_with_both_tags(cast(SearchFilter, terms.pop()), cast(SearchFilter, first))]
    terms.extend(new)


def _with_both_tags(first: SearchFilter, second: SearchFilter) -> SearchFilter:
    if first.key != "tags":
        raise SourceError("invalid", f"A repeated {first.key}: finds either value. Leave out AND.")
    return replace(first, value=f"{first.value} {second.value}")


def _are_alternatives(first: SearchTerm | None, second: SearchTerm | None) -> bool:
    if not isinstance(first, SearchFilter) or not isinstance(second, SearchFilter):
        return False
    return first.key == second.key and all(each.operator == ":" and not each.negated for each in (first, second))


def _terms_of(token: re.Match[str]) -> Sequence[SearchTerm]:
    typed_key = token["known"] or token["key"] or ""
    operator = token["known_op"] or token["op"] or ""
    value = token["phrase"] or token["word"] or ""
    negated = bool(token["not"]) != (operator == "!=")
    if token["bracket"] and (negated or token["known"] or value in _CONNECTIVES):
        raise SourceError("invalid", "A search has no brackets. Write -one -two, or status:new status:open.")
    key = _ALIASES.get(typed_key.lower(), typed_key.lower())
    if key in FILTER_KEYS or key.startswith("custom_field_"):
        operator = ":" if operator in ("=", "!=", "==") else operator
        if token["word"] and re.match(_KNOWN_KEY, value):  # `tags: status:open` lacks a value
            value = ""
        return [SearchFilter(key, operator, each, negated) for each in checked_values(key, operator, value)]
    if typed_key and key not in _TEXTS:
        refuse_near_miss(typed_key, value, negated=negated)
        value = f"{typed_key} {value}".rstrip()  # such as KeyError:JPY
    if re.match(r"!\w", token[0]):
        raise SourceError("invalid", "To leave out a word, write -WORD. To find this text, quote it.")
    if not _WORD.search(value):
        return []
    return [SearchPhrase(value.rstrip("*"), _TEXTS.get(key), value.endswith("*"), negated, bare=bool(token["word"]))]
