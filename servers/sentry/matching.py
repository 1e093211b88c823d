"""Whether an error in a ticket is the error of a Sentry event. Sharing a type is never enough."""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import Self

from servers.common.text.schema import Frame
from servers.sentry.records import RaisedError, Stack

LONGEST_COMPARED = 1000
TITLE_LENGTH = 100  # Sentry and log viewers cut a message short, but not before this

_HEADLINE = re.compile(r"([\w.$:\\`*]*?[\w$`])(?: \[\w+\])?(?::\s+(.*)|:?)", re.S)
_NUMBER = re.compile(r"\[[a-z_ -]+\d*\](?:@[\w.-]+)?|\b[\w-]*\d[\w-]*")  # redaction's placeholders count too
_QUOTED = re.compile(r"""(?<!\w)(?:'[^']*'|"[^"]*"|`[^`']*[`'])""")
_WORD = re.compile(r"[^\W\d]{2,}")
_UNNAMED = {"", "anonymous", "module", "lambda", "closure"}
# Messages that unrelated faults share, because they come from the runtime or a common library.
_STOCK_MESSAGE = re.compile(
    r"by zero|divided by|out of (?:range|bounds|memory)|outside the bounds|nil (?:pointer|map)|reference not set"
    r"|maximum (?:recursion|call stack)|'NoneType' object is not|timed? ?out$|^(?:\[.*\] )?(?:connection \w+( by peer)?"
    r"|broken pipe|permission denied|failed to fetch|load failed|network error|script error\.?|socket hang up"
    r"|internal server error|something went wrong|(?:unknown|unexpected) error|null|none|undefined)$",
    re.I,
)


class MessageLikeness(IntEnum):
    NONE = 0
    VALUES_DIFFER = 1  # KeyError: 'JPY' and KeyError: 'KRW'
    SAME = 2  # numbers and ids aside


class MatchStrength(IntEnum):
    NONE = 0
    STOCK_MESSAGE = 1  # the same message, but one that unrelated faults share
    MESSAGE = 2
    PLACE = 3  # raised in the same function
    PLACE_AND_MESSAGE = 4


@dataclass(frozen=True)
class TicketError:
    """The error that a ticket reports, to compare with Sentry's."""

    type: str | None
    message: str
    frames: list[Frame]

    @classmethod
    def of(cls, error: str, frames: list[Frame]) -> Self:
        error = error.strip()[:LONGEST_COMPARED]
        found = _HEADLINE.fullmatch(error)
        # What precedes the colon is a type only if it has a capital letter, or is Go's "panic".
        if not found or not re.search(r"[A-Z]|^panic$", found[1]):
            return cls(None, error, frames)
        # Sentry names a panic by the type of its value, which the printed trace does not show.
        return cls(None if found[1] == "panic" else found[1], found[2] or "", frames)

    @property
    def phrase(self) -> str:
        """The longest stretch of the message that should be the same in every event, for a search."""
        # Quoted values vary between events, so they are used only if the message has no other word.
        for text in (_QUOTED.sub("\n", self.message), self.message):
            parts = re.split(r"""[\n'"`\\*]|\.\.\.|…""", _NUMBER.sub("\n", text))
            longest = max((part.strip(" .,:;()[]") for part in parts), key=len)
            if _WORD.search(longest):
                return longest[:TITLE_LENGTH]
        return ""

    def strength(self, raised: RaisedError) -> MatchStrength:
        if self.type and raised.type and plain_type(self.type) != plain_type(raised.type):
            return MatchStrength.NONE
        likeness = self.likeness(raised.message)
        if self.frames and raised.stack.frames:
            return max(self._by_stack(stack, raised.message, likeness) for stack in (raised.stack, raised.minified))
        return self._by_message() if likeness == MessageLikeness.SAME else MatchStrength.NONE

    def likeness(self, message: str) -> MessageLikeness:
        if message and message == self.message:
            return MessageLikeness.SAME
        ours, theirs = _without_numbers(self.message), _without_numbers(message[:LONGEST_COMPARED])
        shorter, longer = sorted((ours, theirs), key=len)
        cut_short = shorter.endswith(("...", "…")) or len(shorter) >= TITLE_LENGTH
        if _WORD.search(shorter) and (shorter == longer or (cut_short and longer.startswith(shorter.rstrip(".…")))):
            return MessageLikeness.SAME
        if _QUOTED.sub("#", ours) == _QUOTED.sub("#", theirs):
            return MessageLikeness.VALUES_DIFFER
        return MessageLikeness.NONE

    def shares_function_with(self, place: str) -> bool:
        """Whether Sentry's one-line culprit names a function of this stack."""
        return not {function_name(frame) for frame in self.frames}.isdisjoint(re.findall(r"[\w$]+", place))

    def _by_message(self) -> MatchStrength:
        if _WORD.search(self.message) and not _STOCK_MESSAGE.search(self.message):
            return MatchStrength.MESSAGE
        return MatchStrength.STOCK_MESSAGE

    def _by_stack(self, stack: Stack, message: str, likeness: MessageLikeness) -> MatchStrength:
        if not stack.frames:
            return MatchStrength.NONE
        own_frame = innermost_own_frame(stack)
        library_depth = stack.frames.index(own_frame)
        # Library frames inside the application's own may vary. But if Sentry's error was raised in the
        # application itself, the ticket's must have been raised in that same function.
        comparable = self.frames if library_depth else self.frames[:1]
        ticket_frame = next((frame for frame in comparable if same_place(frame, own_frame)), None)
        if ticket_frame is None:
            # The ticket's trace may have been cut off before it reached the application's code.
            cut_off = len(self.frames) <= library_depth and all(map(same_place, self.frames, stack.frames))
            return self._by_message() if cut_off and likeness == MessageLikeness.SAME else MatchStrength.NONE
        if not stack.own and not all(map(same_place, self.frames[:4], stack.frames)):
            return MatchStrength.NONE  # the shared frame may be a library function that everything calls
        if likeness == MessageLikeness.SAME:
            return MatchStrength.PLACE_AND_MESSAGE
        same_wording = likeness == MessageLikeness.VALUES_DIFFER and _WORD.search(_QUOTED.sub("", self.message))
        same_line = ticket_frame.line is not None and ticket_frame.line == own_frame.line
        message_missing = not (self.message and message)
        return MatchStrength.PLACE if same_line or same_wording or message_missing else MatchStrength.NONE


def innermost_own_frame(stack: Stack) -> Frame:
    """The innermost frame of the application's own code, or the innermost of all if Sentry marks none."""
    return stack.frames[stack.own[0] if stack.own else 0]


def same_place(one: Frame, other: Frame) -> bool:
    """Compares file and function names, since folders and lines vary. Lines count only if a function has no name."""
    if one.file and other.file and _file_name(one.file) != _file_name(other.file):
        return False
    if (name := function_name(one)) and (other_name := function_name(other)):
        return name == other_name
    return bool(one.file and other.file) and one.line == other.line


def function_name(frame: Frame) -> str:
    name = _last_name(frame.function or "")
    return "" if name in _UNNAMED else name


def plain_type(name: str | None) -> str:
    return _last_name(name or "")


@lru_cache(maxsize=4096)
def _last_name(qualified: str) -> str:
    names: list[str] = re.findall(r"\w+", qualified[-200:])
    return names[-1] if names else ""


@lru_cache(maxsize=4096)
def _file_name(path: str) -> str:
    """Without folder, query, extension or a bundler's hash."""
    return re.split(r"[/\\]", path.partition("?")[0])[-1].partition(".")[0].lower()


def _without_numbers(message: str) -> str:
    return " ".join(_NUMBER.sub("#", message).lower().split())
