"""Ranks tickets by how likely each is to report the same fault. One ranker serves every back end."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from servers.common.text.signature import signature_in
from servers.common.text.terms import terms

TEXT_READ = 4000
SUBJECT_WEIGHT = 3
PRIOR_TICKETS = 100  # added to the sample's size, so that no word looks common in a small sample
DOUBT_LEFT_BY_SIGNATURE = 0.65  # each shared signature line, up to two, multiplies 1 - similarity by this
STRONG = 0.5
FEWEST_TERMS = 6  # shared by a strong match: two tickets that both say only "Help" are not duplicates
# Reports of one fault arrive close together. A gap in time cuts the score by up to 30%, and by half that at 90 days.
AGE_DISCOUNT, HALF_AGE_DAYS = 0.3, 90


class ComparedTicket(NamedTuple):
    id: int
    subject: str
    text: str  # redacted: the whole ticket's signature, then its first comment
    created_at: datetime | None = None
    status: str = ""
    updated_at: datetime | None = None


class ScoredTicket(NamedTuple):
    id: int
    score: float
    strong: bool


class TermFrequencies:
    """How common each term is, from a sample of the account's tickets, each given as its terms."""

    def __init__(self, sample: Iterable[Iterable[str]]) -> None:
        self._tickets = PRIOR_TICKETS
        self._tickets_with: Counter[str] = Counter()
        for ticket in sample:
            self._tickets += 1
            self._tickets_with.update(set(ticket))
        self.vector = lru_cache(maxsize=4096)(self._vector)

    def _vector(self, subject: str, text: str) -> dict[str, float]:
        """Sublinear TF-IDF, of length one."""
        tickets_with, tickets, log = self._tickets_with.get, self._tickets, math.log
        weights = {
            term: (1 + log(times)) * log(1 + tickets / tickets_with(term, 1))
            for term, times in _term_counts(subject, text).items()
        }
        length = math.hypot(*weights.values()) or 1
        return {term: weight / length for term, weight in weights.items()}


def rank(
    subject: str,
    text: str,
    candidates: Sequence[ComparedTicket],
    background: TermFrequencies | None = None,
    opened: datetime | None = None,
) -> list[ScoredTicket]:
    """Best first.

    Without `background`, term frequencies come from the candidates. Without `opened`, the newest one's date is used.
    """
    background = background or TermFrequencies(_term_counts(each.subject, each.text) for each in candidates)
    opened = opened or max((each.created_at for each in candidates if each.created_at), default=None)
    report, signature = background.vector(subject, text), signature_in(text)
    scored = []
    for candidate in candidates:
        other = background.vector(candidate.subject, candidate.text)
        shared_terms = report.keys() & other.keys()
        shared_lines = min(2, len(signature.intersection(candidate.text.split("\n")))) if signature else 0
        cosine = sum([report[term] * other[term] for term in shared_terms])
        similarity = 1 - (1 - cosine) * DOUBT_LEFT_BY_SIGNATURE**shared_lines
        strong = similarity >= STRONG and (shared_lines > 0 or len(shared_terms) >= FEWEST_TERMS)
        scored.append(
            ScoredTicket(candidate.id, round(similarity * _freshness(candidate.created_at, opened), 3), strong)
        )
    return sorted(scored, key=lambda each: -each.score)


def key_terms(subject: str, text: str, limit: int) -> list[str]:
    """The terms most worth searching for, best first."""
    return [term for term, _ in _term_counts(subject, text).most_common(limit)]


def key_words(subject: str, text: str, limit: int) -> list[str]:
    """The key terms as the customer spelt them, for a search engine that does its own stemming."""
    spellings: dict[str, str] = {}
    for word in re.findall(r"\w+", f"{subject} {text[:TEXT_READ]}"):
        for term in terms(word)[:1]:
            spellings.setdefault(term, word)
    ranked = (term for term, _ in _term_counts(subject, text).most_common())
    return [spellings[term] for term in ranked if term in spellings][:limit]


@lru_cache(maxsize=1024)
def _term_counts(subject: str, text: str) -> Counter[str]:
    return Counter(terms(subject) * SUBJECT_WEIGHT + terms(text[:TEXT_READ]))


def _freshness(created: datetime | None, opened: datetime | None) -> float:
    if not (created and opened):
        return 1
    days = abs(opened.timestamp() - created.timestamp()) / 86_400
    return 1 - AGE_DISCOUNT * days / (days + HALF_AGE_DAYS)
