"""Zendesk's search syntax, read once for both back ends.

Words match redacted text only, and no filter takes a pattern, so that a search cannot be used to guess a secret.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from servers.common.errors import SourceError
from servers.common.text.clean import visible

MOST_TERMS = 64  # Zendesk's limit

# Values in order, for `status<solved` and the like.
SCALES = {
    "status": ("new", "open", "pending", "hold", "solved", "closed"),
    "priority": ("low", "normal", "high", "urgent"),
    "ticket_type": ("question", "incident", "problem", "task"),
}
DATES = ("created", "updated", "solved", "due_date")
_CUSTOMERS = ("requester", "submitter", "cc", "commenter")
_OTHERS = ("tags", "assignee", "group", "organization", "brand", "form", "via", "has_attachment", "order_by", "sort")
_TEXTS = {"subject": "subject", "description": "body", "body": "body", "comment": "body", "fieldvalue": "body"}
_ALIASES = {"tag": "tags", "type": "ticket_type", **{f"{name}_id": name for name in (*_CUSTOMERS, *_OTHERS)}}

_TERM = re.compile(r'(?P<not>-)?(?:(?P<key>[A-Za-z_]\w*)(?P<op>:|[<>]=?))?(?:"(?P<phrase>[^"]*)"?|(?P<word>[^\s"]+))')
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


@dataclass(frozen=True)
class SearchPhrase:
    text: str
    column: str | None
    prefix: bool
    negated: bool

    def as_fts(self) -> str:
        words = " ".join(_WORD.findall(searchable(self.text)))
        column = f"{self.column}:" if self.column else ""
        wildcard = "*" if self.prefix else ""
        return f'{column}"{words}"{wildcard}'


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
    filters, phrases = [], []
    for term in _TERM.finditer(visible(text).replace("\u201c", '"').replace("\u201d", '"')):
        key, value, negated = (term["key"] or "").lower(), term["phrase"] or term["word"] or "", bool(term["not"])
        key = _ALIASES.get(key, key)
        if key in (*SCALES, *DATES, *_CUSTOMERS, *_OTHERS) or key.startswith("custom_field_"):
            filters.append(_checked(SearchFilter(key, term["op"], value, negated)))
            continue
        if key and key not in _TEXTS:  # such as KeyError:JPY
            value = f"{term['key']} {value}"
        if _WORD.search(value):
            phrases.append(SearchPhrase(value.rstrip("*"), _TEXTS.get(key), value.endswith("*"), negated))
    if not filters and not phrases:
        raise SourceError("invalid", "The search is empty. Give words, or a filter such as status:open.")
    if len(filters) + len(phrases) > MOST_TERMS:
        raise SourceError("invalid", f"A search takes at most {MOST_TERMS} terms. For a whole report, use `like`.")
    return TicketQuery([each for each in filters if (each.key, each.value) != ("ticket_type", "ticket")], phrases)


def _checked(given: SearchFilter) -> SearchFilter:
    key, value = given.key, given.value.lower()
    if "*" in value:
        raise SourceError("invalid", f"{key} takes no wildcard. Give its whole value.")
    if given.operator != ":" and key not in (*SCALES, *DATES):
        raise SourceError("invalid", f"{key} has no order. Write {key}:VALUE.")
    if key in _CUSTOMERS and not re.fullmatch(r"\d+|me|none", value):
        raise SourceError("invalid", f"Customers' names and addresses are not searchable. Give {key} as a user's id.")
    if key not in SCALES:
        return given
    value = value.replace("on-hold", "hold")
    unordered = ("none", "ticket") if key == "ticket_type" else ("none",)
    if value not in SCALES[key] and (value not in unordered or given.operator != ":"):
        raise SourceError("invalid", f"There is no {key} {given.value!r}. Use one of: {', '.join(SCALES[key])}.")
    return SearchFilter(key, given.operator, value, given.negated)
