"""An issue as a caller sees it: redacted with the names of its events' users, and only then cut to size."""

from dataclasses import dataclass, replace
from functools import cached_property

from servers.common.text.redact import Redactor
from servers.common.text.schema import Frame, ParsedError
from servers.common.text.strings import shortened
from servers.sentry.records import EventRecord, IssueRecord, RaisedError, Stack
from servers.sentry.schema import Issue

MOST_FRAMES = 20
MOST_LIBRARY_FRAMES = 5  # the innermost ones, kept beside the application's own when a stack has to be cut
MOST_CAUSES = 4
LONGEST_TEXT = 500


@dataclass
class RedactedIssue:
    record: IssueRecord
    latest: EventRecord | None
    named: EventRecord | None = None  # the event that the ticket names

    @cached_property
    def _redact(self) -> Redactor:
        # The title comes from the latest event, so that event's user is masked even when another is shown.
        events = [event for event in (self.named, self.latest) if event]
        names = [name for event in events for name in event.names]
        return Redactor(names=names, contacts=[contact for event in events for contact in event.contacts])

    @cached_property
    def title(self) -> str:
        return self._redact(self.record.issue.title)

    @cached_property
    def chain(self) -> list[RaisedError]:
        """The event's errors, with redacted messages. Matching reads only these, so it cannot confirm a secret."""
        event = self.named or self.latest
        return [replace(raised, message=self._redact(raised.message)) for raised in event.chain] if event else []

    def mentions(self, text: str) -> bool:
        texts = (self.title, self._redact(self.record.place), *(raised.message for raised in self.chain))
        return any(text.lower() in each.lower() for each in texts)

    def summary(self) -> Issue:
        return self.record.issue.model_copy(update={"title": shortened(self.title, LONGEST_TEXT)})

    def in_full(self, matched_by: str | None) -> Issue:
        issue = self.summary()
        issue.matched_by = matched_by
        issue.own_event = self.named is not None
        event = self.named or self.latest
        issue.release = event.release if event else None
        # A long chain keeps its outermost errors and its original cause.
        kept = [*self.chain[:-1][:MOST_CAUSES], *self.chain[-1:]]
        for raised in reversed(kept):
            issue.error = ParsedError(
                type=raised.type and self._safe_text(raised.type),
                message=shortened(raised.message, LONGEST_TEXT),
                frames=[self._frame(frame) for frame in _frames_to_keep(raised.stack)],
                cause=issue.error,
            )
        if len(kept) < len(self.chain) or any(len(raised.stack.frames) > MOST_FRAMES for raised in kept):
            issue.more = "The stack is shortened. Sentry has all of it, at url."
        return issue

    def _safe_text(self, text: str) -> str:
        return shortened(self._redact(text), LONGEST_TEXT)

    def _frame(self, frame: Frame) -> Frame:
        function = frame.function and self._safe_text(frame.function)
        return Frame(file=self._safe_text(frame.file), line=frame.line, function=function)


def _frames_to_keep(stack: Stack) -> list[Frame]:
    if len(stack.frames) <= MOST_FRAMES or not stack.own:
        return stack.frames[:MOST_FRAMES]
    innermost_and_own = sorted({*range(MOST_LIBRARY_FRAMES), *stack.own})
    return [stack.frames[index] for index in innermost_and_own[:MOST_FRAMES]]
