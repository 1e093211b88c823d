"""The groups of recent tickets that could start a burst: those with one trait, and those close in meaning."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from agent.incidents.chance import CLOSEST, NEAR_FALL, TicketFlow, UsualFlow
from agent.incidents.meaning import Vectors, unit
from agent.incidents.traits import ALIKE, SEVERE, SPECIFIC_KINDS, Trait

FEWEST_WITH_TRAIT = 3  # customers
FEWEST_ALIKE = 4
MOST_ALIKE = 8  # any more join once the burst has started
TRIED_FROM = 0.08  # closeness to a run that is still forming
CLOSE_FROM = 0.12  # closeness to all the others of a run
ALIKE_FROM = 0.26  # a run's mean of that. At a quiet desk any flurry is surprising, so surprise is not enough
JUST_BEFORE = 5  # tickets. Among so few, being the latest says little


class Run(NamedTuple):
    trait: Trait
    places: list[int]  # in order
    usual_share: float  # of tickets that are like these


def runs_ending(flow: TicketFlow, window: list[int]) -> list[Run]:
    """Those that the window's last ticket completes."""
    return [*_runs_with_trait(flow, window), *_alike_runs(flow, window)]


def _runs_with_trait(flow: TicketFlow, window: list[int]) -> Iterator[Run]:
    """For each trait of the last ticket, each run of the latest that have it, from enough customers."""
    free = set(window)
    for trait in flow.tickets[window[-1]].traits:
        if trait.kind in SPECIFIC_KINDS:
            sharing = [each for each in flow.places_with(trait, window[0], window[-1] + 1) if each in free]
            customers = set()
            all_severe = True
            for start in reversed(range(len(sharing))):
                all_severe &= SEVERE in flow.tickets[sharing[start]].traits
                customers.add(flow.tickets[sharing[start]].customer)
                if len(customers) >= FEWEST_WITH_TRAIT:
                    share = UsualFlow(flow, sharing[start]).share(trait, all_severe=all_severe)
                    yield Run(trait, sharing[start:], share)


def _alike_runs(flow: TicketFlow, window: list[int]) -> Iterator[Run]:
    for run in _growing_runs(flow, window):
        if len(run) < FEWEST_ALIKE:
            continue
        usual = UsualFlow(flow, run[0])
        meanings = usual.distinctive(flow.meanings[run])
        total: Vectors = meanings.sum(axis=0)
        to_the_others = (meanings * unit(total - meanings)).sum(axis=1) - flow.discounts[run]
        closeness = float(to_the_others.clip(max=CLOSEST).mean())
        if to_the_others.min() >= CLOSE_FROM and closeness >= ALIKE_FROM:
            yield Run(ALIKE, run, usual.share_near(unit(total), closeness))


def _growing_runs(flow: TicketFlow, window: list[int]) -> Iterator[list[int]]:
    """From the last ticket, adds the other customer's that is least likely by chance to be so close and so recent."""
    if len(window) < FEWEST_ALIKE:
        return
    meanings, discounts = UsualFlow(flow, window[0]).distinctive(flow.meanings[window]), flow.discounts[window]
    customers = [flow.tickets[place].customer for place in window]
    chosen = [len(window) - 1]
    while len(chosen) < MOST_ALIKE:
        closeness = (meanings @ unit(meanings[chosen].sum(axis=0)) - discounts).clip(max=CLOSEST)
        taken = {customers[each] for each in chosen}
        surprises = {
            each: NEAR_FALL * closeness[each] - math.log(window[-1] - window[each] + JUST_BEFORE)
            for each in np.flatnonzero(closeness >= TRIED_FROM).tolist()
            if customers[each] not in taken
        }
        if not surprises:
            return
        chosen.append(max(surprises, key=surprises.__getitem__))
        yield sorted(window[each] for each in chosen)
