"""Goes through tickets in order of arrival, and joins those that are about one failure.

A burst starts when more customers share a trait, or write alike in meaning, than the usual rate can explain.
No decision looks at a later ticket, and none is undone, so a burst keeps its id as it grows, whichever of its tickets
is triaged, and when. The thresholds were chosen on the development sets of `python -m evals bench incidents`.
"""

import math
from bisect import insort
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from agent.incidents.chance import TicketFlow, UsualFlow, runs_a_day
from agent.incidents.meaning import unit
from agent.incidents.runs import runs_ending
from agent.incidents.traits import ALIKE, SPECIFIC_KINDS, ProfiledTicket, Trait, arrival_order

WINDOW_MINUTES = 60  # a burst starts within this time, and ends after this long without a ticket
WINDOW_TICKETS = 100  # a busy queue's window, if that is shorter
RUNS_A_DAY = 0.002  # a run starts a burst if chance alone brings one like it less often
THREE_TICKETS_FACTOR = 10  # so short a run must be this much rarer still
JOINING_ODDS = 2.0
CORE_SHARE = 0.25  # of a burst's customers. A trait links a ticket to it only if so many have it
NEAR_BURST_SHARE = 0.12  # of a burst's tickets, about, that are as close to it as any one. Set against the usual share
LINKED_FROM = 0.16  # closeness to the burst's meaning, for a ticket that no trait links
MOST_USUALLY_NEAR = 0.1  # closeness links no ticket if more of the usual ones are as close
ORDINARY_TICKETS = 2  # a burst's shares are blended with this many, since it has few tickets of its own
OTHER_TOPIC = 0.5  # multiplies a ticket's odds, for each of its topics that the burst lacks
NEAREST_TICKETS = 4  # of a burst, which give its rate at a moment
RECENT_TICKETS = 30  # of the queue, likewise


class Burst:
    def __init__(self, trait: Trait, usual: UsualFlow, tickets: Sequence[ProfiledTicket]) -> None:
        self.trait = trait  # that started it
        self.tickets: list[ProfiledTicket] = []  # oldest first
        self.customers: set[str] = set()
        self._usual = usual
        self._customers_with: dict[Trait, set[str]] = defaultdict(set)
        self._meanings = np.zeros_like(tickets[0].meaning)  # their sum, with one ticket from each customer
        for ticket in tickets:
            self.add(ticket)

    @property
    def id(self) -> int:
        return self.tickets[0].id

    def add(self, ticket: ProfiledTicket) -> None:
        insort(self.tickets, ticket, key=arrival_order)
        if ticket.customer not in self.customers:
            self._meanings += self._usual.distinctive(ticket.meaning)
        self.customers.add(ticket.customer)
        for trait in ticket.traits:
            self._customers_with[trait].add(ticket.customer)

    def customers_with(self, trait: Trait) -> int:
        return len(self._customers_with.get(trait, ()))

    def odds(self, ticket: ProfiledTicket, others_rate: float) -> float:
        """How many times likelier the ticket is to be of this burst than one of the others that are arriving."""
        meaning = unit(self._meanings)
        closeness = float(self._usual.distinctive(ticket.meaning) @ meaning) - ticket.discount
        usually_near = self._usual.share_near(meaning, closeness)
        if not self._is_linked(ticket, is_close=closeness >= LINKED_FROM and usually_near <= MOST_USUALLY_NEAR):
            return 0
        ratios = [self._share(trait) / self._usual.share(trait) for trait in ticket.traits]
        ratios = sorted([*ratios, NEAR_BURST_SHARE / usually_near], reverse=True)
        # These are not independent: a topic brings its meaning with it. So each further one counts for less.
        odds = math.prod(ratio ** (1 / place) for place, ratio in enumerate(ratios, 1) if ratio > 1)
        odds *= OTHER_TOPIC ** sum(trait.kind == "topic" and not self.customers_with(trait) for trait in ticket.traits)
        if self.trait != ALIKE and self.trait not in ticket.traits:
            odds *= 1 - self._share(self.trait)
        return float(odds * self._rate_at(ticket.minute) / max(others_rate, self._usual.rate))

    def _is_linked(self, ticket: ProfiledTicket, *, is_close: bool) -> bool:
        """Whether it has what many of the burst have. Without this, a burst would drift from topic to topic."""
        core = max(2, CORE_SHARE * len(self.customers))
        if any(trait.kind in SPECIFIC_KINDS and self.customers_with(trait) >= core for trait in ticket.traits):
            return True
        if self._has_topic() and any(trait.kind == "topic" for trait in ticket.traits):
            return False  # it is about something else
        return is_close

    def _has_topic(self) -> bool:
        half = len(self.customers) / 2
        return any(trait.kind == "topic" and len(each) > half for trait, each in self._customers_with.items())

    def _share(self, trait: Trait) -> float:
        """One customer with a trait is not counted: every ticket has something of its own."""
        count = max(self.customers_with(trait) - 1, 0) + ORDINARY_TICKETS * self._usual.share(trait)
        return count / (len(self.customers) + ORDINARY_TICKETS)

    def _rate_at(self, minute: float) -> float:
        gaps = sorted(abs(each.minute - minute) for each in self.tickets[-WINDOW_TICKETS:])[:NEAREST_TICKETS]
        return len(gaps) / max(gaps[-1], 1)


def find_bursts(tickets: Sequence[ProfiledTicket]) -> dict[int, Burst]:
    """By ticket, for those that are in one. Give the tickets in `arrival_order`."""
    flow = TicketFlow(tickets)
    latest: dict[Burst, int] = {}  # the place of each open burst's last ticket
    joined: dict[int, Burst] = {}
    for place, ticket in enumerate(tickets):
        if not ticket.is_fault:
            continue
        latest = {each: last for each, last in latest.items() if _in_window(tickets, last, place)}
        odds = {each: each.odds(ticket, _others_rate(tickets, place, joined)) for each in latest}
        if odds and odds[likeliest := max(odds, key=odds.__getitem__)] >= JOINING_ODDS:
            likeliest.add(ticket)
            joined[ticket.id], latest[likeliest] = likeliest, place
        elif burst := _new_burst(flow, place, joined):
            latest[burst] = place
            joined |= {each.id: burst for each in burst.tickets}
    return joined


def _in_window(tickets: Sequence[ProfiledTicket], earlier: int, place: int) -> bool:
    return place - earlier <= WINDOW_TICKETS and tickets[place].minute - tickets[earlier].minute <= WINDOW_MINUTES


def _others_rate(tickets: Sequence[ProfiledTicket], place: int, joined: dict[int, Burst]) -> float:
    """Tickets a minute that have lately arrived outside any burst."""
    recent = tickets[max(0, place - RECENT_TICKETS) : place]
    minutes = tickets[place].minute - recent[0].minute
    return sum(each.id not in joined for each in recent) / max(minutes, 1)


def _new_burst(flow: TicketFlow, place: int, joined: dict[int, Burst]) -> Burst | None:
    """The burst that the ticket at `place` completes, if any."""
    tickets = flow.tickets
    window = [
        each
        for each in range(max(0, place - WINDOW_TICKETS), place + 1)
        if tickets[each].is_fault and _in_window(tickets, each, place) and tickets[each].id not in joined
    ]
    runs = [
        (runs_a_day(flow, run, share) * (THREE_TICKETS_FACTOR if len(run) == 3 else 1), trait, run)
        for trait, run, share in runs_ending(flow, window)
    ]
    if not runs or min(runs)[0] >= RUNS_A_DAY:
        return None
    _, trait, run = min(runs)
    burst = Burst(trait, UsualFlow(flow, run[0]), [tickets[each] for each in run])
    others_rate = _others_rate(tickets, place, joined | {each.id: burst for each in burst.tickets})
    for each in reversed(window):
        if each not in run and burst.odds(tickets[each], others_rate) >= JOINING_ODDS:
            burst.add(tickets[each])
    return burst
