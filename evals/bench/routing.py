"""Routing: learn from a desk's earlier tickets in SQLite, and route its last ones through the whole triage."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from evals.bench._tfidf import Vector, vectors
from servers.zendesk.backends.sqlite.importer import import_tickets

Row = dict[str, Any]
PRECISION = 0.9
BANDS = (1.01, 0.9, 0.8, 0.6, 0.4, 0)
NEIGHBOURS = 10


class RoutedTicket(NamedTuple):
    confidence: float  # 0 if it got no group
    is_right: bool


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m evals bench routing", description=__doc__)
    parser.add_argument("cases", type=Path, help="JSON lines with subject, body and group, oldest first")
    parser.add_argument("--route", type=int, default=1000, metavar="N", help="how many of the last to route")
    parser.add_argument("--learn", type=int, default=5000, metavar="N", help="how many before those to learn from")
    options = parser.parse_args(argv)
    rows = [json.loads(line) for line in options.cases.read_bytes().splitlines() if line.strip()]
    if not (0 < options.route < len(rows) and options.learn > 0):
        parser.error(f"--learn must be 1 or more, and --route from 1 to {len(rows) - 1}")
    solved, waiting = rows[: -options.route][-options.learn :], rows[-options.route :]
    with tempfile.TemporaryDirectory() as folder:
        ours = _triaged(solved, waiting, Path(folder))

    print(f"Learnt from {len(solved):,} tickets, and routed {len(waiting):,}")
    for name, routed in (("triage", ours), (f"{NEIGHBOURS} nearest by TF-IDF", _baseline(solved, waiting))):
        right = sum(each.is_right for each in routed) / len(routed)
        print(f"{name:22}{coverage(routed):6.1%} routed at {PRECISION:.0%} precision; {right:.1%} of all are right")
    for high, low in pairwise(BANDS):
        if band := [each for each in ours if low <= each.confidence < high]:
            stated, right = (sum(column) / len(band) for column in zip(*band, strict=True))
            print(f"confidence from {low:.1f}: {len(band):5} tickets, {stated:.1%} stated, {right:.1%} right")
    return 0


def coverage(routed: list[RoutedTicket]) -> float:
    """The largest share that one threshold on the confidence routes at PRECISION. Ties stay together."""
    ordered = sorted(routed, key=lambda each: -each.confidence)
    following = [*(each.confidence for each in ordered[1:]), 0]
    right_so_far = accumulate(each.is_right for each in ordered)
    counts = (
        count
        for count, (each, after, right) in enumerate(zip(ordered, following, right_so_far, strict=True), 1)
        if each.confidence > after and right >= PRECISION * count
    )
    return max(counts, default=0) / len(routed)


def _triaged(solved: list[Row], waiting: list[Row], folder: Path) -> list[RoutedTicket]:
    ids = {name: number for number, name in enumerate(dict.fromkeys(row["group"] for row in solved), 1)}
    states = [{"status": "solved", "group": {"id": ids[row["group"]], "name": row["group"]}} for row in solved]
    states += [{"status": "new"}] * len(waiting)
    tickets = [
        {"id": number, "subject": row["subject"], "description": row["body"], **state}
        for number, (row, state) in enumerate(zip([*solved, *waiting], states, strict=True), 1)
    ]
    (export := folder / "export.json").write_text(json.dumps(tickets))
    import_tickets(export, folder / "tickets.db")

    env = {name: value for name, value in os.environ.items() if not name.startswith(("TRIAGE_", "ZENDESK_", "SENTRY_"))}
    env |= {"TRIAGE_TICKETS_DB": str(folder / "tickets.db"), "TRIAGE_CACHE_DIR": str(folder)}
    numbers = [str(ticket["id"]) for ticket in tickets[len(solved) :]]
    command = [sys.executable, "-m", "agent", "triage", *numbers, "--format", "json", "--model", "none"]
    output = subprocess.run(command, env=env, capture_output=True, check=True).stdout
    reports = map(json.loads, output.splitlines())
    groups = {report["ticket"]["id"]: report["group"] or {"confidence": 0, "name": None} for report in reports}
    return [
        RoutedTicket(groups[number]["confidence"], groups[number]["name"] == row["group"])
        for number, row in zip(numbers, waiting, strict=True)
    ]


def _baseline(solved: list[Row], waiting: list[Row]) -> list[RoutedTicket]:
    texts = vectors([f"{row['subject']} {row['body']}" for row in (*solved, *waiting)])
    postings: dict[str, list[tuple[int, float]]] = {}
    for place, text in enumerate(texts[: len(solved)]):
        for word, weight in text.items():
            postings.setdefault(word, []).append((place, weight))

    def routed(text: Vector, row: Row) -> RoutedTicket:
        cosines: dict[int, float] = {}
        for word, weight in text.items():
            for place, other in postings.get(word, ()):
                cosines[place] = cosines.get(place, 0) + weight * other
        votes: dict[str, float] = {}
        for place, cosine in Counter(cosines).most_common(NEIGHBOURS):
            votes[solved[place]["group"]] = votes.get(solved[place]["group"], 0) + cosine
        group = max(votes, key=votes.__getitem__, default="")
        return RoutedTicket(votes[group] / sum(votes.values()) if votes else 0, group == row["group"])

    return list(map(routed, texts[len(solved) :], waiting))
