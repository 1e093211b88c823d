"""Bug, feature or question: macro-F1 of the written cues, beside TF-IDF trained on the other projects."""

import argparse
import json
from collections import Counter
from pathlib import Path

from agent.investigate.errors import collect_errors
from agent.investigate.evidence import Evidence
from agent.investigate.kind import kind_of
from evals.bench._tfidf import cosine, unit, vectors
from servers.common.text.traces import parse_errors
from servers.zendesk.schema import Comment, Ticket

KINDS = ("bug", "feature", "question")


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m evals bench kinds", description=__doc__)
    parser.add_argument("cases", type=Path, help="JSON lines with project, title, body and label")
    rows = [json.loads(line) for line in parser.parse_args(argv).cases.read_bytes().splitlines()]
    truth = [row["label"] for row in rows]
    print(f"{len(rows)} reports{'':16}{'macro-F1':>9}{''.join(f'{kind:>10}' for kind in KINDS)}")
    for name, guesses in (("cues", [_by_cues(row) for row in rows]), ("TF-IDF centroids", _by_centroids(rows))):
        scores = [_f1(kind, guesses, truth) for kind in KINDS]
        print(f"{name:28}{sum(scores) / len(scores):9.3f}{''.join(f'{score:10.3f}' for score in scores)}")
    return 0


def _by_cues(row: dict[str, str]) -> str:
    body = row["body"] or ""
    comments = [Comment(by="requester", at="", text=body)]
    evidence = Evidence(
        Ticket(id=1, subject=row["title"], status="new", comments=comments, errors=parse_errors(body)), ""
    )
    collect_errors(evidence)
    return kind_of(evidence)


def _by_centroids(rows: list[dict[str, str]]) -> list[str]:
    documents = vectors([f"{row['title']} {row['body'] or ''}" for row in rows])
    centroids = {}
    for project in {row["project"] for row in rows}:
        sums: dict[str, Counter[str]] = {kind: Counter() for kind in KINDS}
        for row, document in zip(rows, documents, strict=True):
            if row["project"] != project:
                sums[row["label"]].update(document)
        centroids[project] = {kind: unit(total) for kind, total in sums.items()}
    return [
        max(KINDS, key=lambda kind: cosine(document, centroids[row["project"]][kind]))
        for row, document in zip(rows, documents, strict=True)
    ]


def _f1(kind: str, guesses: list[str], truth: list[str]) -> float:
    right = sum(guess == label == kind for guess, label in zip(guesses, truth, strict=True))
    return 2 * right / ((guesses.count(kind) + truth.count(kind)) or 1)
