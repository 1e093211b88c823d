"""A fixed-window rate limit, as Zendesk and Sentry have."""

import time
from collections import Counter


class FixedWindow:
    def __init__(self, limit, seconds, clock=time.time):
        self.limit, self.seconds, self.clock = limit, seconds, clock
        self.taken = Counter()  # by window, refused requests included

    def take(self):
        """Whether this request is allowed, how many remain, and when the window ends."""
        window = int(self.clock() // self.seconds)
        self.taken[window] += 1
        return self.taken[window] <= self.limit, max(0, self.limit - self.taken[window]), (window + 1) * self.seconds

    @property
    def refused(self):
        return sum(max(0, count - self.limit) for count in self.taken.values())
