"""Checks that a model's draft reply tells the customer nothing from private notes, other tickets, Sentry or code.

Whatever the customer's side of the ticket holds is free to repeat. The rest of the run's evidence is not.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache, partial
from importlib.resources import files

from agent.guards import gate
from agent.guards.scope import tickets_named
from agent.guards.seen_evidence import Ledger, texts_of
from agent.model.briefing import prompt
from servers.common.text.terms import STOP_WORDS, stem, terms
from servers.zendesk.schema import AttachmentDigest, Ticket

PHRASE_WORDS = 5
SHORTEST_DISGUISED = 8  # a shorter name turns up by chance in a text with its spaces taken out

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")
_TOKEN = re.compile(r"\w+(?:[./:@+-]+\w+)*", re.ASCII)
_TECHNICAL = re.compile(r"[_/@]|[a-z][A-Z]|\w\.\w\w|[A-Z]{5}|\d{3}|[A-Za-z]-?\d|\d[A-Za-z]{3}|\d\.\d")
_ENCODED = re.compile(r"(?=\S*\d)(?=\S*[A-Za-z])[\w+/=%]{12,}|\w{30,}|(?:\b\w{1,3}[ ,.-]+){24}", re.ASCII)
_CODE = re.compile(r"[\w\])] ?[-+*/=!]?= ?[\w\[({\"']|\w[(\[]")


def leak_in(draft: str, ticket_id: int, ledger: Ledger, also_public: Iterable[str]) -> str | None:
    """What kind of thing the draft gives away, or None. The thing itself is not named, as the answer is shown."""
    public = "\n".join([*_public(ticket_id, ledger), *also_public])
    if gate.LINK_REMOVED in draft:
        return "a link"
    if any(found not in public for found in _ENCODED.findall(draft)):
        return "text that looks encoded"
    if any(digest.image and not _is_public(owner, digest, ticket_id, ledger) for owner, digest in ledger.digests):
        return "words that cannot be checked against a private screenshot"
    secret_words = _uncommon("\n".join(_confidential(ticket_id, ledger))) - _uncommon(public) - set(terms(public))
    disguised = any(map(partial(_hides, _squashed(draft)), secret_words))
    if disguised or _uncommon(draft) & secret_words or _names_another(draft, ticket_id, ledger):
        return "words from a private note, another ticket or a Sentry event"
    if _phrases(draft) & _phrases(prompt("triage")):
        return "the model's instructions"
    internal = "\n".join(ledger.texts)
    copied = _phrases(draft) & _phrases(internal) - _phrases(public)
    if copied or _repeats_a_name(draft, internal, public) or _repeats_code(draft, internal, public):
        return "text from source code, Sentry, a private note or another ticket"
    return None


def _public(ticket_id: int, ledger: Ledger) -> Iterator[str]:
    for page in ledger.pages:
        if page.id == ticket_id:
            yield from (f"#{page.id}", page.subject)
            yield from (comment.text for comment in (*page.comments, *page.highlights) if not comment.private)
            yield from (attachment.name for attachment in page.attachments if not attachment.private)
    for owner, digest in ledger.digests:
        if _is_public(owner, digest, ticket_id, ledger):
            yield from texts_of(digest)


def _confidential(ticket_id: int, ledger: Ledger) -> Iterator[str]:
    """What is private or concerns others. Unlike in code, one ordinary-looking word of it may be the secret."""
    for page in ledger.pages:
        yield from (each.text for each in (*page.comments, *page.highlights) if each.private or page.id != ticket_id)
        yield from page.fields.values()
    for issue in ledger.issues.values():  # an issue's title and its latest event may be any customer's
        yield from (issue.title, *(each.message for each in (issue.error.chain() if issue.error else [])))
    yield from (f"{each.id} {each.subject}" for each in ledger.tickets.values() if each.id != ticket_id)
    for owner, digest in ledger.digests:
        if not _is_public(owner, digest, ticket_id, ledger):
            yield from texts_of(digest)


def _is_public(owner: int, digest: AttachmentDigest, ticket_id: int, ledger: Ledger) -> bool:
    ticket = ledger.tickets.get(ticket_id)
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
    """Runs of words, less those that are mostly filler, such as "as soon as it is"."""
    words = _words(text)
    runs = zip(*(words[start:] for start in range(PHRASE_WORDS)), strict=False)
    return {run for run in runs if sum(word not in STOP_WORDS for word in run) >= 3}


def _repeats_a_name(draft: str, internal: str, public: str) -> bool:
    """An identifier, path, id or figure, also when it is spelt out, reversed or in another case."""
    tokens = set(_TOKEN.findall(internal))
    parts = {part for token in tokens for part in re.split(r"[./:@]+(?!\d)", token)}
    used = {_squashed(part) for token in _TOKEN.findall(draft) for part in (token, *re.split(r"[./:@]+", token))}
    whole, known = _squashed(draft), _squashed(public)
    for name in filter(_TECHNICAL.search, tokens | parts):
        squashed = _squashed(name)
        repeated = squashed in used or _hides(whole, squashed)
        if repeated and squashed.removeprefix("v") not in known and not _is_plain(name, draft):
            return True
    return False


def _hides(squashed_draft: str, word: str) -> bool:
    return len(word) >= SHORTEST_DISGUISED and (word in squashed_draft or word[::-1] in squashed_draft)


def _names_another(draft: str, ticket_id: int, ledger: Ledger) -> bool:
    linked = {link.ticket_id for page in ledger.pages for link in page.links}
    return bool({*ledger.tickets, *linked} & set(tickets_named(draft)) - {ticket_id})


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


def _squashed(text: str) -> str:
    return "".join(_words(text))
