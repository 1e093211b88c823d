"""Keeps a batch from waiting out the same failure for every ticket."""

import math
import time

from agent.connect.failure import CallFailed

REST_FACTOR = 5  # what is down may cost a sixth of the time, so a failure that is quick is simply tried again
LONGEST_REST_SECONDS = 30
CHEAP_SECONDS = 0.5


class Breaker:
    """Counts rounds of failure. Calls that were in flight together fail as one round."""

    def __init__(self, rounds: int) -> None:
        self.answered_at = -math.inf
        self._limit = rounds
        self._rounds = 0
        self._failed_at = -math.inf
        self._rest: tuple[float, CallFailed] | None = None

    @property
    def tripped(self) -> bool:
        return self._rounds >= self._limit

    def check(self) -> None:
        """Raises the last failure again, while resting."""
        if self._rest and time.monotonic() < self._rest[0]:
            failure = self._rest[1]
            raise CallFailed(failure.server, failure.kind, f"Not tried, since it has just failed: {failure}")

    def answered(self) -> None:
        self._rounds, self._rest, self.answered_at = 0, None, time.monotonic()

    def failed(self, failure: CallFailed, began: float) -> None:
        if began < max(self._failed_at, self.answered_at):
            return  # that round is counted, or other calls were answered meanwhile
        self._failed_at = time.monotonic()
        self._rounds += 1
        lost = self._failed_at - began
        if self.tripped and lost > CHEAP_SECONDS:
            self._rest = (self._failed_at + min(lost * REST_FACTOR, LONGEST_REST_SECONDS), failure)
