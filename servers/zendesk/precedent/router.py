"""Learns which group solves which tickets, from the team's own. A ticket never votes for itself."""

import math
import re
import threading
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from servers.common.text.clean import PLACEHOLDER
from servers.common.text.terms import terms, word_terms
from servers.common.ticket_fields import SOLVED
from servers.zendesk.precedent.confidence import ConfidenceCurve
from servers.zendesk.precedent.features import TERMS_READ, SolvedTicket, feature_of, features_of
from servers.zendesk.precedent.learner import GroupGuess, GroupLearner
from servers.zendesk.records import RawTicket
from servers.zendesk.schema import LearntGroup
from servers.zendesk.similar import TEXT_READ

MOST_TICKETS = 5000  # the newest solved ones, which a back end provides
OUTCOMES_USED = 2000  # the newest, for the confidence
MOST_WORDS = 3
MERGED_TAG = "closed_by_merge"  # such a ticket is closed wherever it happened to be

_WORD = re.compile(rf"{PLACEHOLDER.pattern}|(\w+)")  # not a placeholder's


def teaches_routing(ticket: RawTicket) -> bool:
    return ticket.status in SOLVED and ticket.group_id is not None and MERGED_TAG not in ticket.tags


class Router:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._curve: ConfidenceCurve | None = None
        self._forget()

    def keep_up(self, solved: Mapping[int, SolvedTicket]) -> None:
        """Takes all the tickets to learn from, by id. It starts again only if adding the new ones would not do."""
        with self._lock:
            new = solved.keys() - self._groups.keys()
            # Outcomes count by how recent they are, so a batch of older tickets cannot simply be added at the end.
            if len(new) > len(self._groups) / 10 or len(self._groups) > 2 * MOST_TICKETS or self._is_outdated(solved):
                self._forget()
                new = set(solved)
            self._learn(solved[number] for number in sorted(new))

    def route(self, ticket_id: int, subject: str, text: str, names: Mapping[int, str]) -> LearntGroup | None:
        """None if there is nothing to go by: fewer than two groups have solved tickets, or no word points to one."""
        with self._lock:
            if ticket_id in self._guesses:
                (guess, tickets), words = self._guesses[ticket_id], []
            else:
                text, tickets = text[:TEXT_READ], len(self._groups)
                guess = self._learner.guess(features_of(terms(subject), terms(text))) if tickets else None
                if not guess or not (words := self._telling_words(f"{subject}\n{text}", guess.group_id)):
                    return None
            if not guess:
                return None
            self._curve = self._curve or ConfidenceCurve(self._outcomes[-OUTCOMES_USED:])
            # Rounded down, so that nothing reaches a threshold by rounding.
            confidence = math.floor(1000 * self._curve.chance(guess)) / 1000
        name = names.get(guess.group_id)
        return LearntGroup(id=guess.group_id, name=name, confidence=confidence, words=words, learnt_from=tickets)

    def _is_outdated(self, solved: Mapping[int, SolvedTicket]) -> bool:
        """Whether a ticket that was learnt has since been moved, reopened or deleted, and not just grown too old."""
        oldest = min(solved) if len(solved) >= MOST_TICKETS else -math.inf
        return any(
            number >= oldest and (number not in solved or solved[number].group_id != group_id)
            for number, group_id in self._groups.items()
        )

    def _forget(self) -> None:
        self._learner = GroupLearner()
        self._groups: dict[int, int] = {}
        # For each ticket learnt, the guess made just before, and how many tickets it rested on.
        self._guesses: dict[int, tuple[GroupGuess | None, int]] = {}
        self._outcomes: list[tuple[GroupGuess, bool]] = []
        self._curve = None

    def _learn(self, tickets: Iterable[SolvedTicket]) -> None:
        for ticket in tickets:
            guess = self._learner.learn(ticket.features, ticket.group_id)
            self._guesses[ticket.id] = (guess, len(self._groups))
            self._groups[ticket.id] = ticket.group_id
            if guess:
                self._outcomes.append((guess, guess.group_id == ticket.group_id))
            self._curve = None

    def _telling_words(self, text: str, group_id: int) -> list[str]:
        spellings: dict[int, str] = {}
        for word in islice(filter(None, _WORD.findall(text)), 2 * TERMS_READ):
            for term in word_terms(word):
                spellings.setdefault(feature_of(term), word if len(word_terms(word)) == 1 else term)
        support: Sequence[float] = self._learner.support(list(spellings), group_id).tolist()
        ranked = sorted(zip(support, spellings.values(), strict=True), reverse=True)
        return [word for weight, word in ranked[:MOST_WORDS] if weight > 0]
