"""The usual flow of tickets, and how surprising a run of alike tickets is beside it."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from agent.incidents.meaning import Vectors, unit
from agent.incidents.traits import ProfiledTicket, Trait

USUAL_TICKETS = 200  # before a burst. They give the usual rate
FEWEST_USUAL = 20  # a shorter history is counted as this long, so that one ticket is no habit
# However rare a trait was among those tickets, it is expected in this share.
LEAST_SHARE = {"error": 0.002, "topic": 0.02, "severity": 0.06}
# With no history, a trait may be usual at this desk. This share stands in, and fades as the history grows.
UNKNOWN_SHARE = {"error": 0.02, "topic": 0.15, "severity": 0.15}
SEVERE_PART = 1 / 3  # of that share, for reports that all read as severe: most on any usual subject are mild
# The same two shares for tickets at some closeness to a meaning are NEAR_SHARE * exp(-fall * closeness).
NEAR_SHARE = 0.5
NEAR_FALL = 17  # as among tickets to many products
UNKNOWN_NEAR_FALL = 10  # slower, since one product's tickets are closer
PLAIN_VARIANCE = 0.008  # of closeness, among tickets to many products
NEARLY = 0.8  # usual tickets are counted from this part of the closeness, since few are ever as close
CLOSEST = 0.45  # being closer says no more, so two copies of one text cannot carry a run
FEWEST_FAULTS = 8  # that show what all of a desk's tickets have in common
LEAST_RATE = 1 / 60  # tickets a minute


class TicketFlow:
    """Tickets, oldest first, and the places of those that have each trait."""

    def __init__(self, tickets: Sequence[ProfiledTicket]) -> None:
        self.tickets = tickets
        self.meanings = np.array([ticket.meaning for ticket in tickets], np.float32)
        self.discounts = np.array([ticket.discount for ticket in tickets], np.float32)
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

    def share(self, trait: Trait, *, all_severe: bool = False) -> float:
        count = len(self.flow.places_with(trait, self.start, self.stop))
        unknown = UNKNOWN_SHARE[trait.kind] * (SEVERE_PART if all_severe else 1)
        return self._share(count, LEAST_SHARE[trait.kind], unknown)

    def distinctive(self, meanings: Vectors) -> Vectors:
        """Without what the usual tickets have in common, such as the product's name or a form's footer."""
        return unit(meanings - (meanings @ self._common_meaning)[..., None] * self._common_meaning)

    def share_near(self, meaning: Vectors, closeness: float) -> float:
        """Of tickets that are at least so close to a distinctive meaning."""
        closeness, products = min(closeness, CLOSEST), self._meanings @ meaning
        count = np.count_nonzero(products - self.flow.discounts[self.start : self.stop] >= NEARLY * closeness)
        # A desk with few subjects has its tickets more widely spread along any of them.
        variance = float(products @ products) / max(int(np.count_nonzero(products)), FEWEST_FAULTS)
        scaled = closeness * PLAIN_VARIANCE / max(variance, PLAIN_VARIANCE)
        least, unknown = (NEAR_SHARE * math.exp(-fall * scaled) for fall in (NEAR_FALL, UNKNOWN_NEAR_FALL))
        return self._share(int(count), least, unknown)

    @cached_property
    def _common_meaning(self) -> Vectors:
        meanings = self.flow.meanings[self.start : self.stop]
        total: Vectors = meanings.sum(axis=0)
        return unit(total) if np.count_nonzero(meanings.any(axis=1)) >= FEWEST_FAULTS else np.zeros_like(total)

    @cached_property
    def _meanings(self) -> Vectors:
        return self.distinctive(self.flow.meanings[self.start : self.stop])

    def _share(self, count: int, least: float, unknown: float) -> float:
        known = self.stop - self.start
        return max(least, unknown * (1 - known / USUAL_TICKETS), count / max(known, FEWEST_USUAL))


def runs_a_day(flow: TicketFlow, run: Sequence[int], share: float) -> float:
    """How often chance alone would bring such a run: so many customers with tickets of that share, so soon."""
    usual, first, last = UsualFlow(flow, run[0]), flow.tickets[run[0]], flow.tickets[run[-1]]
    customers = {flow.tickets[place].customer for place in run}
    # When the whole queue is busier than usual, more of every trait is expected.
    others = run[-1] - run[0] + 1 - len(run)
    arrivals = max(others, usual.rate * (last.minute - first.minute)) + 1
    return _poisson_tail(len(customers) - 1, share * arrivals) * share * usual.rate * 24 * 60


def _poisson_tail(count: int, mean: float) -> float:
    """An upper bound on the probability of `count` or more, which is close wherever that is small."""
    if mean >= count:
        return 1
    return math.exp(count * math.log(mean) - mean - math.lgamma(count + 1)) / (1 - mean / (count + 1))
