"""An issue as a caller sees it: redacted with the names of its events' users, and only then cut to size."""

from dataclasses import dataclass, replace
from functools import cached_property

from servers.common.text.redact import Redactor
from servers.common.text.schema import Frame, ParsedError
from servers.sentry.records import Event, Listed, Raised, Stack
from servers.sentry.schema import Issue

MOST_FRAMES = 20
MOST_LIBRARY_FRAMES = 5  # in a stack that has to be cut
MOST_CAUSES = 4
LONGEST_TEXT = 500


@dataclass
class Shown:
    listed: Listed
    latest: Event | None
    named: Event | None = None  # the event that the ticket names

    @cached_property
    def _redact(self) -> Redactor:
        # The title comes from the latest event, so that event's user is masked even when another is shown.
        events = [event for event in (self.named, self.latest) if event]
        names = [name for event in events for name in event.names]
        return Redactor(names=names, contacts=[contact for event in events for contact in event.contacts])

    @cached_property
    def title(self) -> str:
        return self._redact(self.listed.issue.title)

    @cached_property
    def chain(self) -> list[Raised]:
        """With redacted messages. Matching reads these, so that it cannot be used to guess at a secret."""
        event = self.named or self.latest
        return [replace(raised, message=self._redact(raised.message)) for raised in event.chain] if event else []

    def mentions(self, text: str) -> bool:
        texts = (self.title, self._redact(self.listed.place), *(raised.message for raised in self.chain))
        return any(text.lower() in each.lower() for each in texts)

    def summary(self) -> Issue:
        return self.listed.issue.model_copy(update={"title": _cut(self.title)})

    def in_full(self, matched_by: str | None) -> Issue:
        issue = self.summary()
        issue.matched_by = matched_by
        issue.own_event = self.named is not None
        issue.release = event.release if (event := self.named or self.latest) else None
        kept = [*self.chain[:-1][:MOST_CAUSES], *self.chain[-1:]]
        for raised in reversed(kept):
            issue.error = ParsedError(
                type=raised.type and _cut(self._redact(raised.type)),
                message=_cut(raised.message),
                frames=[self._frame(frame) for frame in _telling_frames(raised.stack)],
                cause=issue.error,
            )
        if len(kept) < len(self.chain) or any(len(raised.stack.frames) > MOST_FRAMES for raised in kept):
            issue.more = "The stack is shortened. Sentry has all of it, at url."
        return issue

    def _frame(self, frame: Frame) -> Frame:
        function = frame.function and _cut(self._redact(frame.function))
        return Frame(file=_cut(self._redact(frame.file)), line=frame.line, function=function)


def _telling_frames(stack: Stack) -> list[Frame]:
    if len(stack.frames) <= MOST_FRAMES or not stack.own:
        return stack.frames[:MOST_FRAMES]
    return [stack.frames[index] for index in sorted({*range(MOST_LIBRARY_FRAMES), *stack.own})[:MOST_FRAMES]]


def _cut(text: str) -> str:
    return text if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT] + "…"
