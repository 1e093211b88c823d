"""What a ticket has that other reports of its failure may have too. Only its subject and opening are read."""

import re
import tomllib
import unicodedata
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple

import re2

from agent.classify.labels import OTHER_LANGUAGE, UNSOLICITED
from agent.classify.model import WordingModel
from agent.classify.sentences import sentences_of
from servers.common.text.signature import signature_in
from servers.common.text.terms import terms
from servers.zendesk.schema import Arrival

FAULT_FROM = 0.2  # the chance of being about a fault. It is low, since a burst is evidence of a fault too
LIKELY_FROM = 0.5
SEVERE_SITUATIONS = ("outage", "data_loss", "breach", "blocked", "wrong_charge")

_ACCENTS_AND_APOSTROPHES = re.compile("[\u0300-\u036f'\u2019]")
_PLACEHOLDER = re.compile(r"\[[a-z_ -]{2,20}\d*\](?:@[\w.-]+)?")
_VARYING = re.compile(r"\b(?!\d{3}\b)[0-9a-f-]*\d[0-9a-f-]*\b")  # a number or an id, but not an HTTP status


class Trait(NamedTuple):
    kind: Literal["error", "topic", "word", "symptom", "severity"]
    name: str


SPECIFIC_KINDS = ("error", "topic", "word")  # these say what has failed
SEVERE = Trait("severity", "stopped work, or lost data or money")


@dataclass(frozen=True)
class ProfiledTicket:
    id: int
    minute: float  # when it was opened, since 1970
    customer: str
    traits: frozenset[Trait]  # none unless it reports a fault


def profile(ticket: Arrival, model: WordingModel) -> ProfiledTicket:
    errors = signature_in(ticket.text)
    text = "\n".join(line for line in ticket.text.split("\n") if line not in errors)
    sentences = [ticket.subject, *sentences_of(text)]
    chances = model.read(sentences).chances(range(len(sentences)))
    is_fault = bool(errors) or chances.kind["bug"] + chances.of(SEVERE_SITUATIONS) >= FAULT_FROM
    traits: set[Trait] = set()
    if is_fault and chances.of(UNSOLICITED) < LIKELY_FROM:
        if chances.of(SEVERE_SITUATIONS) >= LIKELY_FROM:
            traits.add(SEVERE)
        traits |= {Trait("error", _VARYING.sub("0", line)) for line in errors}
        traits |= _listed_traits(_PLACEHOLDER.sub(" ", f"{ticket.subject}\n{text}"))
        # Without a list of a language's common words, any two tickets in it would seem alike.
        if chances.language[OTHER_LANGUAGE] < LIKELY_FROM:
            traits |= {Trait("word", word) for word in words_of(" ".join(sentences)) - _common_words()}
    minute = ticket.created_at.timestamp() / 60 if ticket.created_at else 0
    return ProfiledTicket(ticket.id, minute, _customer(ticket), frozenset(traits))


def arrival_order(ticket: ProfiledTicket) -> tuple[float, int]:
    return ticket.minute, ticket.id


def words_of(text: str) -> set[str]:
    return {term for term in terms(_folded(_PLACEHOLDER.sub(" ", text))) if not term.isdigit()}


def _customer(ticket: Arrival) -> str:
    if ticket.organization_id:
        return f"organization {ticket.organization_id}"
    return f"requester {ticket.requester_id}" if ticket.requester_id else f"ticket {ticket.id}"


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", _ACCENTS_AND_APOSTROPHES.sub("", unicodedata.normalize("NFKD", text)))


def _listed_traits(text: str) -> set[Trait]:
    traits, patterns = _patterns()
    return {traits[index] for index in patterns.Match(_folded(text).casefold()) or ()}


@cache
def _patterns() -> tuple[list[Trait], re2.Set]:
    """One pass over a text finds them all."""
    tables = tomllib.loads(files(__package__).joinpath("topics.toml").read_text("utf-8"))
    listed = {Trait("topic", name): lines for name, lines in tables["topics"].items()}
    listed |= {Trait("symptom", name): lines for name, lines in tables["symptoms"].items()}
    patterns = re2.Set.SearchSet()
    for lines in listed.values():
        # Japanese has no spaces, so its words start anywhere.
        patterns.Add("|".join(rf"\b(?:{line})" if line.isascii() else line for line in lines.splitlines()))
    patterns.Compile()
    return list(listed), patterns


@cache
def _common_words() -> frozenset[str]:
    return frozenset(files(__package__).joinpath("common_words.txt").read_text("utf-8").split())
