"""What a ticket has that other reports of its failure may have too. Only its subject and opening are read."""

import math
import re
import tomllib
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import Literal, NamedTuple

import re2

from agent.classify.labels import OTHER_LANGUAGE, UNSOLICITED
from agent.classify.model import WordingModel
from agent.classify.sentences import sentences_of
from agent.incidents.meaning import Vectors, folded, meaning_of
from servers.common.text.clean import PLACEHOLDER
from servers.common.text.http_errors import names_http_error
from servers.common.text.signature import signature_in
from servers.zendesk.schema import Arrival

FAULT_FROM = 0.2  # the chance of being about a fault. It is low, since a burst is evidence of a fault too
LIKELY_FROM = 0.5
SEVERE_SITUATIONS = ("outage", "data_loss", "breach", "blocked", "wrong_charge")
# Most of a product's faults are mild, and share words with an incident's. So a mild one has to be closer in meaning.
MILDNESS_DISCOUNT = 0.04  # times the logarithm of how far it is from reading as severe
LEAST_SEVERE_CHANCE = 0.01

_PLACEHOLDER = re.compile(rf"{PLACEHOLDER.pattern}(?:@[\w.-]+)?")  # an email's keeps its domain
_VARYING = re.compile(r"\b(?!\d{3}\b)[0-9a-f-]*\d[0-9a-f-]*\b")  # a number or an id, but not an HTTP status


class Trait(NamedTuple):
    kind: Literal["error", "topic", "meaning", "severity"]
    name: str


SPECIFIC_KINDS = ("error", "topic")  # these say what has failed
SEVERE = Trait("severity", "stopped work, or lost data or money")
ALIKE = Trait("meaning", "what reads as one fault")  # no ticket has it alone, but it can start a burst


@dataclass(frozen=True)
class ProfiledTicket:
    id: int
    minute: float  # when it was opened, since 1970
    customer: str
    is_fault: bool  # no other can be in a burst, or has traits or a meaning
    traits: frozenset[Trait]
    prose: str
    discount: float  # taken off its closeness to any meaning

    @cached_property
    def meaning(self) -> Vectors:
        """Found only when it is compared, so a ticket that came alone is spared loading the table."""
        return meaning_of(self.prose)


def profile(ticket: Arrival, model: WordingModel) -> ProfiledTicket:
    errors = signature_in(ticket.text)
    text = "\n".join(line for line in ticket.text.split("\n") if line not in errors)
    sentences = [ticket.subject, *sentences_of(text)]
    chances = model.read(sentences).chances(range(len(sentences)))
    severe_chance = chances.of(SEVERE_SITUATIONS)
    is_fault = bool(errors) or names_http_error(f"{ticket.subject}\n{text}")
    is_fault |= chances.kind["bug"] + severe_chance >= FAULT_FROM
    is_fault &= chances.of(UNSOLICITED) < LIKELY_FROM
    traits: set[Trait] = set()
    prose = ""
    if is_fault:
        if severe_chance >= LIKELY_FROM:
            traits.add(SEVERE)
        traits |= {Trait("error", _VARYING.sub("0", line)) for line in errors}
        traits |= _topics(_PLACEHOLDER.sub(" ", f"{ticket.subject}\n{text}"))
        # The table would misread another language, and any two tickets in it would seem alike.
        if chances.language[OTHER_LANGUAGE] < LIKELY_FROM:
            prose = _PLACEHOLDER.sub(" ", " ".join(sentences))
    minute = ticket.created_at.timestamp() / 60 if ticket.created_at else 0
    discount = MILDNESS_DISCOUNT * max(0, math.log(LIKELY_FROM / (severe_chance + LEAST_SEVERE_CHANCE)))
    return ProfiledTicket(ticket.id, minute, _customer(ticket), is_fault, frozenset(traits), prose, discount)


def arrival_order(ticket: ProfiledTicket) -> tuple[float, int]:
    return ticket.minute, ticket.id


def _customer(ticket: Arrival) -> str:
    if ticket.organization_id:
        return f"organization {ticket.organization_id}"
    return f"requester {ticket.requester_id}" if ticket.requester_id else f"ticket {ticket.id}"


def _topics(text: str) -> set[Trait]:
    traits, patterns = _patterns()
    return {traits[index] for index in patterns.Match(folded(text)) or ()}


@cache
def _patterns() -> tuple[list[Trait], re2.Set]:
    """One pass over a text finds them all."""
    listed = tomllib.loads(files(__package__).joinpath("topics.toml").read_text("utf-8"))["topics"]
    patterns = re2.Set.SearchSet()
    for lines in listed.values():
        # Japanese has no spaces, so its words start anywhere.
        patterns.Add("|".join(rf"\b(?:{line})" if line.isascii() else line for line in lines.splitlines()))
    patterns.Compile()
    return [Trait("topic", name) for name in listed], patterns
