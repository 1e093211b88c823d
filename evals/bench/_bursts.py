"""Queues with bursts in them: model-written tickets, at seeded random times."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from evals.fit.tickets.corpus import MODEL_WRITTEN, read_labelled

SETS = {path.stem: path for path in sorted(Path(__file__).with_name("bursts").glob("*.txt"))}
DAY = 24 * 60
# Each hour's share of the day's tickets, in proportion. The busiest has twice the mean.
HOURS = (1, 1, 1, 1, 1, 1, 2, 4, 8, 10, 10, 9, 7, 8, 9, 9, 8, 6, 4, 3, 2, 2, 1, 1)
KEPT_IF_RAISED = 0.25  # 40% of the corpus is high or urgent, against about 15% of a queue

TicketText = tuple[str, str]  # subject and body


@dataclass
class WrittenBurst:
    name: str
    reports: list[TicketText] = field(default_factory=list)
    unrelated: list[TicketText] = field(default_factory=list)


@dataclass(frozen=True)
class QueuedTicket:
    minute: float
    text: TicketText
    burst: str | None = None


def read_bursts(path: Path) -> list[WrittenBurst]:
    bursts: list[WrittenBurst] = []
    for line in path.read_text("utf-8").splitlines():
        mark, rest = line[:1], line[2:]
        subject, _, body = rest.partition(" | ")
        if mark == "=":
            bursts.append(WrittenBurst(rest))
        elif mark in ("+", "-"):
            (bursts[-1].reports if mark == "+" else bursts[-1].unrelated).append((subject, body))
    return bursts


def model_written_background() -> list[TicketText]:
    seeded = random.Random(0)
    tickets = (ticket for path in MODEL_WRITTEN for ticket in read_labelled(path))
    kept = (each for each in tickets if each.priority in ("low", "normal") or seeded.random() < KEPT_IF_RAISED)
    return [(each.subject, each.body) for each in kept]


def ordinary_flow(texts: Sequence[TicketText], a_day: int, seeded: random.Random) -> list[QueuedTicket]:
    """The texts in the order given, arriving at random, and more often by day."""
    minute, queue = 0.0, []
    for text in texts:
        while True:
            minute += seeded.expovariate(a_day / DAY * max(HOURS) * len(HOURS) / sum(HOURS))
            if seeded.random() < HOURS[int(minute // 60) % 24] / max(HOURS):
                break
        queue.append(QueuedTicket(minute, text))
    return queue


def burst_from(burst: WrittenBurst, start: float, minutes_apart: float, seeded: random.Random) -> list[QueuedTicket]:
    """Its reports in a random order, with the product's other tickets among them."""
    minute, queue = start, []
    for text in seeded.sample(burst.reports, len(burst.reports)):
        queue.append(QueuedTicket(minute, text, burst.name))
        minute += seeded.expovariate(1 / minutes_apart)
    return queue + [QueuedTicket(seeded.uniform(start, minute), text) for text in burst.unrelated]
