"""The usual flow of tickets, and how surprising a run of alike tickets is beside it."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from agent.incidents.traits import SEVERE, SPECIFIC_KINDS, ProfiledTicket, Trait

USUAL_TICKETS = 200  # before a burst. They give the usual rate
FEWEST_USUAL = 20  # a shorter history is counted as this long, so that one ticket is no habit
# However rare a trait was among those tickets, it is expected in this share.
LEAST_SHARE = {"error": 0.002, "word": 0.008, "topic": 0.02, "symptom": 0.03, "severity": 0.06}
# With no history, a trait may be usual at this desk. This share stands in, and fades as the history grows.
UNKNOWN_SHARE = {"error": 0.02, "word": 0.06, "topic": 0.15, "symptom": 0.1, "severity": 0.15}
UNSEEN_WORDS = 2  # added to a word's count: of so many words, some are under their usual count by chance
LEAST_RATE = 1 / 60  # tickets a minute
FAULT_SHARE = 0.4  # of all tickets, about
SYMPTOMS_TRIED = 2  # taking the best of several makes a coincidence likelier
LEAST_AGREEMENT_CHANCE = 0.02  # symptoms go with topics, so their agreement is never proof by itself


class TicketFlow:
    """Tickets, oldest first, and the places of those that have each trait."""

    def __init__(self, tickets: Sequence[ProfiledTicket]) -> None:
        self.tickets = tickets
        self._places: dict[Trait, list[int]] = defaultdict(list)
        for place, ticket in enumerate(tickets):
            for trait in ticket.traits:
                self._places[trait].append(place)

    def places_with(self, trait: Trait, start: int, stop: int) -> list[int]:
        places = self._places[trait]
        return places[bisect_left(places, start) : bisect_left(places, stop)]


@dataclass(frozen=True)
class UsualFlow:
    """As it was just before the ticket at `stop`."""

    flow: TicketFlow
    stop: int

    @property
    def start(self) -> int:
        return max(0, self.stop - USUAL_TICKETS)

    @property
    def rate(self) -> float:
        """Tickets a minute."""
        minutes = self.flow.tickets[self.stop].minute - self.flow.tickets[self.start].minute
        return max(LEAST_RATE, (self.stop - self.start) / max(minutes, 10))

    def share(self, trait: Trait) -> float:
        count = len(self.flow.places_with(trait, self.start, self.stop))
        if trait.kind == "word":
            count += UNSEEN_WORDS
        known = self.stop - self.start
        unknown = UNKNOWN_SHARE[trait.kind] * (1 - known / USUAL_TICKETS)
        return max(LEAST_SHARE[trait.kind], unknown, count / max(known, FEWEST_USUAL))


def runs_a_day(flow: TicketFlow, trait: Trait, run: Sequence[int]) -> float:
    """How often chance alone would bring such a run: so many customers with the trait, so close together."""
    usual, first, last = UsualFlow(flow, run[0]), flow.tickets[run[0]], flow.tickets[run[-1]]
    reports = list({flow.tickets[place].customer: flow.tickets[place] for place in run}.values())
    # When the whole queue is busier than usual, more of every trait is expected.
    others = run[-1] - run[0] + 1 - len(run)
    arrivals = max(others, usual.rate * (last.minute - first.minute)) + 1
    chance = _poisson_tail(len(reports) - 1, usual.share(trait) * arrivals) * _chance_of_agreeing(reports, trait, usual)
    return chance * usual.share(trait) * usual.rate * 24 * 60


def _chance_of_agreeing(reports: Sequence[ProfiledTicket], shared: Trait, usual: UsualFlow) -> float:
    """That so many reports of unrelated faults would agree in a second trait. A topic's own words do not count."""
    kinds = (*SPECIFIC_KINDS, "symptom") if shared == SEVERE else ("symptom", "severity")
    counts = Counter(trait for each in reports for trait in each.traits if trait.kind in kinds)
    chances = [
        _binomial_tail(count, len(reports), min(1, usual.share(trait) / FAULT_SHARE))
        for trait, count in counts.items()
        if count > 1
    ]
    return min(1, max(LEAST_AGREEMENT_CHANCE, SYMPTOMS_TRIED * min(chances, default=1)))


def _binomial_tail(count: int, tries: int, chance: float) -> float:
    outcomes = range(count, tries + 1)
    return sum(math.comb(tries, hits) * chance**hits * (1 - chance) ** (tries - hits) for hits in outcomes)


def _poisson_tail(count: int, mean: float) -> float:
    """An upper bound on the probability of `count` or more, which is close wherever that is small."""
    if mean >= count:
        return 1
    return math.exp(count * math.log(mean) - mean - math.lgamma(count + 1)) / (1 - mean / (count + 1))
