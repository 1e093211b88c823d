"""Keeps a batch from waiting out the same failure for every ticket."""

import math
import time
from collections import defaultdict
from dataclasses import dataclass

from agent.connect.failure import CallFailed

SERVER_FAILURES = 2  # in a row, before the server counts as down
TOOL_FAILURES = 3
QUICK_FAILURE_SECONDS = 0.5  # a failure this quick costs too little to be worth a pause
PAUSE_FACTOR = 5  # a pause is this many times as long as the failed call took
LONGEST_PAUSE_SECONDS = 30


@dataclass
class _FailureStreak:
    count: int = 0
    last_failure: str = ""
    failed_at: float = -math.inf
    answered_at: float = -math.inf
    paused_until: float = -math.inf


class CircuitBreaker:
    """Pauses calls to what keeps failing: one tool whose source is down or, where `tool` is None, the whole server."""

    def __init__(self, server: str) -> None:
        self._server = server
        self._streaks: defaultdict[str | None, _FailureStreak] = defaultdict(_FailureStreak)

    def check(self, tool: str | None) -> None:
        """Raises CallFailed during a pause of this tool or of the server."""
        for streak in (self._streaks[tool], self._streaks[None]):
            if time.monotonic() < streak.paused_until:
                message = f"Not tried, since it has just failed: {streak.last_failure}"
                raise CallFailed(self._server, "unavailable", message)

    def is_down(self, tool: str | None = None) -> bool:
        return self._streaks[tool].count >= (TOOL_FAILURES if tool else SERVER_FAILURES)

    def server_answered_since(self, moment: float) -> bool:
        return self._streaks[None].answered_at >= moment

    def record_answer(self, tool: str | None = None) -> None:
        self._streaks[tool] = _FailureStreak(answered_at=time.monotonic())

    def record_failure(self, failure: CallFailed, began: float, tool: str | None = None) -> None:
        streak, now = self._streaks[tool], time.monotonic()
        # Calls that were in flight together count once, and not at all if one of them was answered.
        if began < max(streak.failed_at, streak.answered_at):
            return
        streak.count += 1
        streak.failed_at = now
        streak.last_failure = str(failure)
        took = now - began
        if self.is_down(tool) and took > QUICK_FAILURE_SECONDS:
            streak.paused_until = now + min(took * PAUSE_FACTOR, LONGEST_PAUSE_SECONDS)
