"""Checks that a model's draft reply tells the customer only what is public.

Public are the ticket's public comments and attachments, and the names that the caller lists. All else that the run has
seen is confidential, whatever its source.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache, partial
from importlib.resources import files
from typing import Any

from agent.guards import filters
from agent.guards.citations import is_common_name
from agent.guards.scope import tickets_named
from agent.guards.seen_evidence import SeenEvidence, texts_of
from servers.common.text.terms import STOP_WORDS, stem, terms
from servers.git import schema as git
from servers.zendesk.schema import AttachmentDigest, Ticket

PHRASE_WORDS = 5
SHORTEST_DISGUISED = 8  # a shorter name turns up by chance in a text with its spaces taken out

# Fields that hold our servers' own words, dates or code. They are checked for phrases and names, but not word by word.
_NOT_FREE_TEXT = {
    *("status", "substatus", "type", "priority", "by", "relation", "flags", "matched_by", "more", "unread", "reason"),
    *("at", "created_at", "first_seen", "last_seen", "frames", "url"),
}

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")
_TOKEN = re.compile(r"\w+(?:[./:@+-]+\w+)*", re.ASCII)
_TECHNICAL = re.compile(r"[_/@]|[a-z][A-Z]|\w\.\w\w|[A-Z]{5}|\d{3}|[A-Za-z]-?\d|\d[A-Za-z]{3}|\d\.\d")
_ENCODED = re.compile(r"(?=\S*\d)(?=\S*[A-Za-z])[\w+/=%]{12,}|\w{30,}|(?:\b\w{1,3}[ ,.-]+){24}", re.ASCII)
_DIFF = re.compile(r"^\s*(?:@@ -\d|\+\+\+ \S|diff --git )", re.MULTILINE)
_CODE = re.compile(r"[\w\])] ?[-+*/=!]?= ?[\w\[({\"']|\w[(\[]")


def leak_in(
    draft: str, ticket_id: int, seen: SeenEvidence, also_public: Iterable[str], instructions: str, patch: str = ""
) -> str | None:
    """What kind of thing the draft gives away, or None. The thing itself is not named, as the answer is shown."""
    public = "\n".join([*_public(ticket_id, seen), *also_public])
    if filters.LINK_REMOVED in draft:
        return "a link"
    if any(found not in public for found in _ENCODED.findall(draft)):
        return "text that looks encoded"
    if any(digest.image and not _is_public(owner, digest, ticket_id, seen) for owner, digest in seen.digests):
        return "words that cannot be checked against a private screenshot"
    secret_words = _uncommon("\n".join(_prose(seen))) - _uncommon(public) - set(terms(public))
    disguised = any(map(partial(_hides, _joined_words(draft)), secret_words))
    if disguised or _uncommon(draft) & secret_words or _names_another_ticket(draft, ticket_id, seen):
        return "words from a private note, another ticket, Sentry or another source"
    if _phrases(draft) & _phrases(instructions):
        return "the model's instructions"
    if _DIFF.search(draft) or _copies(draft, patch, public):
        return "a patch, or text from one"
    if _copies(draft, "\n".join(seen.texts), public):
        return "text from source code, Sentry, a private note or another ticket"
    return None


def _copies(draft: str, internal: str, public: str) -> bool:
    copied = _phrases(draft) & _phrases(internal) - _phrases(public)
    return bool(copied) or _repeats_a_name(draft, internal, public) or _repeats_code(draft, internal, public)


def _public(ticket_id: int, seen: SeenEvidence) -> Iterator[str]:
    for page in seen.pages:
        if page.id == ticket_id:
            yield from (f"#{page.id}", page.subject)
            yield from (comment.text for comment in (*page.comments, *page.highlights) if not comment.private)
            yield from (attachment.name for attachment in page.attachments if not attachment.private)
    for owner, digest in seen.digests:
        if _is_public(owner, digest, ticket_id, seen):
            yield from texts_of(digest)


def _prose(seen: SeenEvidence) -> Iterator[str]:
    """The text in which one word may be the secret. Code shares most words with any reply, so it is left out."""
    yield from map(str, seen.tickets)
    for result in seen.results:
        if isinstance(result, str):
            yield result
        elif type(result).__module__ != git.__name__:
            yield from _free_text(result.model_dump(mode="json"))


def _free_text(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = [item for name, item in value.items() if name not in _NOT_FREE_TEXT]
    if isinstance(value, list):
        for item in value:
            yield from _free_text(item)
    elif isinstance(value, str):
        yield value


def _is_public(owner: int, digest: AttachmentDigest, ticket_id: int, seen: SeenEvidence) -> bool:
    ticket = seen.tickets.get(ticket_id)
    if owner != ticket_id or not isinstance(ticket, Ticket):
        return False
    return {each.private for each in ticket.attachments if each.name == digest.name} == {False}


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _uncommon(text: str) -> set[str]:
    words = {word for word in _words(text) if len(word) >= (2 if word.isdecimal() else 3)}
    return {stem(word) for word in words - STOP_WORDS} - _everyday()


@cache
def _everyday() -> frozenset[str]:
    return frozenset(map(stem, files(__package__).joinpath("everyday.txt").read_text("utf-8").split()))


def _phrases(text: str) -> set[tuple[str, ...]]:
    """Runs of words, except those that are mostly filler, such as "as soon as it is"."""
    words = _words(text)
    runs = zip(*(words[start:] for start in range(PHRASE_WORDS)), strict=False)
    return {run for run in runs if sum(word not in STOP_WORDS for word in run) >= 3}


def _repeats_a_name(draft: str, internal: str, public: str) -> bool:
    """An identifier, path, id or figure, also when it is spelt out, reversed or in another case."""
    tokens = set(_TOKEN.findall(internal))
    draft = _TOKEN.sub(lambda token: "" if is_common_name(token[0]) and token[0].islower() else token[0], draft)
    parts = {part for token in tokens for part in re.split(r"[./:@]+(?!\d)", token)}
    used = {_joined_words(part) for token in _TOKEN.findall(draft) for part in (token, *re.split(r"[./:@]+", token))}
    whole, known = _joined_words(draft), _joined_words(public)
    for name in filter(_TECHNICAL.search, tokens | parts):
        joined = _joined_words(name)
        repeated = joined in used or _hides(whole, joined)
        if repeated and joined.removeprefix("v") not in known and not _is_plain(name, draft):
            return True
    return False


def _hides(joined_draft: str, word: str) -> bool:
    return len(word) >= SHORTEST_DISGUISED and (word in joined_draft or word[::-1] in joined_draft)


def _names_another_ticket(draft: str, ticket_id: int, seen: SeenEvidence) -> bool:
    return any(each != ticket_id and each in seen.ticket_ids for each in tickets_named(draft))


def _is_plain(name: str, draft: str) -> bool:
    """`next_release` in the code does not forbid the words "next release", only the name as it is written."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", name)
    ordinary = len(words) <= 2 and all(word.isalpha() and len(word) <= 12 for word in words)
    return (ordinary or not _uncommon(" ".join(words))) and not re.search(rf"(?<!\w){re.escape(name)}(?!\w)", draft)


def _repeats_code(draft: str, internal: str, public: str) -> bool:
    """A statement too short for a phrase, such as `rate = 7`."""
    text, known = "".join(draft.split()), "".join(public.split())
    statements = ("".join(line.lstrip("+- ").split()) for line in internal.splitlines() if _CODE.search(line))
    return any(len(each) >= 6 and each in text and each not in known for each in statements)


def _joined_words(text: str) -> str:
    return "".join(_words(text))
