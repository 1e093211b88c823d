"""How much of a burst is joined into one incident, and how much else is, in quiet and in busy queues."""

import argparse
import json
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from agent.classify.model import shipped_model
from agent.incidents.bursts import WINDOW_TICKETS, find_bursts
from agent.incidents.chance import USUAL_TICKETS
from agent.incidents.traits import SEVERE, ProfiledTicket, profile
from evals.bench import _bursts as written
from evals.bench._bursts import DAY, QueuedTicket, TicketText, WrittenBurst
from servers.zendesk.arrivals import arrival
from servers.zendesk.records import RawComment, RawTicket, TicketRecord
from servers.zendesk.thread.reading import read

VOLUMES = (30, 500, 2000)  # tickets a day
AROUND_MINUTES = 15  # before a burst and after it, within which other tickets count as around it
FLURRY = 6  # serious tickets, drawn at random, that arrive a minute apart
FLURRIES_A_ROUND = 40


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m evals bench incidents", description=__doc__)
    parser.add_argument("--set", choices=written.SETS, default="development", help="the bursts to measure with")
    parser.add_argument("--desk", type=Path, metavar="FILE", help="background: JSON lines with subject and body")
    parser.add_argument("--rounds", type=int, default=5, choices=range(1, 100), metavar="N")
    options = parser.parse_args(argv)
    bursts = written.read_bursts(written.SETS[options.set])
    if options.desk:
        rows = map(json.loads, options.desk.read_bytes().splitlines())
        background = [(row["subject"] or "", row["body"] or "") for row in rows]
    else:
        background = written.model_written_background()

    print("| Tickets a day | Bursts at once | Minutes apart | Bursts found | Joined | Unrelated joined | Mixed up |")
    print("|--:|--:|--:|--:|--:|--:|--:|")
    for a_day in VOLUMES:
        for at_once, minutes_apart in ((1, 1), (1, 4), (2, 1)):
            counts = measure(bursts, background, a_day, at_once, minutes_apart, options.rounds)
            pairs = (("found", "bursts"), ("joined", "reports"), ("wrong", "unrelated"), ("mixed", "reports"))
            shares = " | ".join(f"{counts[part] / counts[whole]:.1%}" for part, whole in pairs)
            print(f"| {a_day:,} | {at_once} | {minutes_apart} | {shares} |", flush=True)
    print("\n| Tickets a day, with no burst | Days | False incidents a day | Tickets in one |\n|--:|--:|--:|--:|")
    for a_day in VOLUMES:
        days, incidents, share = false_incidents(background, a_day, options.rounds)
        print(f"| {a_day:,} | {days:.0f} | {incidents / days:.2f} | {share:.2%} |", flush=True)
    print(f"\n| Earlier tickets | Flurries of {FLURRY} serious tickets that became an incident |\n|--:|--:|")
    for history in (0, USUAL_TICKETS):
        print(f"| {history} | {joined_flurries(background, history, options.rounds):.1%} |", flush=True)
    return 0


def measure(
    bursts: Sequence[WrittenBurst],
    background: Sequence[TicketText],
    a_day: int,
    at_once: int,
    minutes_apart: float,
    rounds: int,
) -> Counter[str]:
    """Each burst begins in working hours, after enough tickets to show the usual rate."""
    seeded, counts = random.Random(a_day), Counter[str]()
    for _ in range(rounds):
        shuffled = seeded.sample(bursts, len(bursts))
        for place in range(0, len(bursts) - at_once + 1, at_once):
            flow = written.ordinary_flow(seeded.sample(background, min(len(background), 700 + a_day)), a_day, seeded)
            history = flow[USUAL_TICKETS + WINDOW_TICKETS].minute
            start = next(each.minute for each in flow if each.minute > history and 9 <= each.minute % DAY / 60 < 17)
            start += seeded.uniform(0, 60 if a_day < 1000 else 300)
            added = [
                ticket
                for burst in shuffled[place : place + at_once]
                for ticket in written.burst_from(burst, start, minutes_apart, seeded)
            ]
            end = max(each.minute for each in added) + AROUND_MINUTES
            earlier = [each for each in flow if each.minute <= end][-USUAL_TICKETS - 2 * WINDOW_TICKETS :]
            counts += _scored(sorted(earlier + added, key=lambda each: each.minute), start - AROUND_MINUTES)
    return counts


def _scored(queue: Sequence[QueuedTicket], since: float) -> Counter[str]:
    """A burst's incident is the one that holds most of it. If two bursts share one, only the larger part counts."""
    incident_of = {number: burst.id for number, burst in find_bursts(_profiled(queue)).items()}
    sizes = Counter((incident_of[n], each.burst) for n, each in enumerate(queue) if each.burst and n in incident_of)
    owners: dict[int, str] = {}
    for (incident, name), size in sizes.most_common():
        if size > 1 and incident not in owners and name not in owners.values():
            owners[incident] = name
    counts = Counter(bursts=len({each.burst for each in queue} - {None}), found=len(owners))
    for number, each in enumerate(queue):
        owner = owners.get(incident_of.get(number, -1))
        if each.burst:
            counts.update(reports=1, joined=owner == each.burst, mixed=owner not in (None, each.burst))
        elif each.minute >= since:
            counts.update(unrelated=1, wrong=number in incident_of)
    return counts


def false_incidents(background: Sequence[TicketText], a_day: int, rounds: int) -> tuple[float, int, float]:
    """The days that passed, the incidents in them, and the share of tickets that were in one."""
    seeded, days, incidents, joined = random.Random(a_day), 0.0, 0, 0
    for _ in range(rounds):
        queue = written.ordinary_flow(seeded.sample(background, len(background)), a_day, seeded)
        found = find_bursts(_profiled(queue))
        days += len(queue) / a_day
        incidents += len({burst.id for burst in found.values()})
        joined += len(found)
    return days, incidents, joined / (rounds * len(background))


def joined_flurries(background: Sequence[TicketText], history: int, rounds: int) -> float:
    """At the quietest desk, where a flurry is most surprising."""
    seeded, joined = random.Random(history), 0
    serious = [text for text in background if SEVERE in _profile(text).traits]
    for _ in range(rounds * FLURRIES_A_ROUND):
        queue = written.ordinary_flow(seeded.sample(background, history), min(VOLUMES), seeded)
        start = queue[-1].minute + 1 if queue else 0
        queue += [QueuedTicket(start + minute, text) for minute, text in enumerate(seeded.sample(serious, FLURRY))]
        joined += any(number >= history for number in find_bursts(_profiled(queue)))
    return joined / (rounds * FLURRIES_A_ROUND)


def _profiled(queue: Sequence[QueuedTicket]) -> list[ProfiledTicket]:
    """Each ticket is from another customer, which is the worst case for false incidents."""
    return [
        replace(_profile(each.text), id=number, minute=each.minute, customer=str(number))
        for number, each in enumerate(queue)
    ]


@cache
def _profile(text: TicketText) -> ProfiledTicket:
    record = TicketRecord(RawTicket(id=1, subject=text[0]), [RawComment(id=1, body=text[1])])
    return profile(arrival(read(record).candidate(), None, None), shipped_model())
