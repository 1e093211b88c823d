"""Ranks tickets by how likely each is to report the same fault. One ranker serves every back end."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from servers.text.terms import terms

TEXT_READ = 4000


@dataclass(frozen=True)
class Candidate:
    id: int
    subject: str
    text: str  # redacted: its first comment, and the errors and Sentry references of the whole ticket where known
    created_at: datetime | None = None


@dataclass(frozen=True)
class Scored:
    id: int
    score: float
    strong: bool


@lru_cache(maxsize=4096)
def _counts(subject: str, text: str) -> Counter[str]:
    return Counter(terms(subject) * 3 + terms(text[:TEXT_READ]))


def key_terms(subject: str, text: str, limit: int) -> list[str]:
    """The terms most worth searching for, best first."""
    return [term for term, _ in _counts(subject, text).most_common(limit)]


def rank(subject: str, text: str, candidates: Sequence[Candidate]) -> list[Scored]:
    documents = [_counts(subject, text), *(_counts(each.subject, each.text) for each in candidates)]
    frequency = Counter(term for document in documents for term in document)

    def vector(counts: Counter[str]) -> dict[str, float]:
        weights = {t: (1 + math.log(n)) * math.log(1 + len(documents) / frequency[t]) for t, n in counts.items()}
        norm = math.hypot(*weights.values()) or 1
        return {term: weight / norm for term, weight in weights.items()}

    query, *others = map(vector, documents)
    scores = [sum(weight * other.get(term, 0) for term, weight in query.items()) for other in others]
    scored = [Scored(each.id, round(score, 3), score > 0.5) for each, score in zip(candidates, scores, strict=True)]
    return sorted(scored, key=lambda each: -each.score)
