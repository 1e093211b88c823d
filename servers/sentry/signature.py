"""Whether an error in a ticket is the error of a Sentry event. Sharing a type is never enough."""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import Self

from servers.common.text.schema import Frame
from servers.sentry.records import Raised, Stack

LONGEST_COMPARED = 1000
TITLE_LENGTH = 100  # Sentry and log viewers cut a message short, but not before this

_HEADLINE = re.compile(r"([\w.$:\\`*]*?[\w$`])(?: \[\w+\])?(?::\s+(.*)|:?)", re.S)
_NUMBER = re.compile(r"\[[a-z_ -]+\d*\](?:@[\w.-]+)?|\b[\w-]*\d[\w-]*")  # a placeholder left by redaction is one too
_QUOTED = re.compile(r"""(?<!\w)(?:'[^']*'|"[^"]*"|`[^`']*[`'])""")
_WORD = re.compile(r"[^\W\d]{2,}")
_UNNAMED = {"", "anonymous", "module", "lambda", "closure"}
# What a runtime says of any such mistake, in any code.
_STOCK = re.compile(
    r"by zero|divided by|out of (?:range|bounds|memory)|outside the bounds|nil (?:pointer|map)|reference not set"
    r"|maximum (?:recursion|call stack)|'NoneType' object is not|timed? ?out$|^(?:\[.*\] )?(?:connection \w+( by peer)?"
    r"|broken pipe|permission denied|failed to fetch|load failed|network error|script error\.?|socket hang up"
    r"|internal server error|something went wrong|(?:unknown|unexpected) error|null|none|undefined)$",
    re.I,
)


class Likeness(IntEnum):
    NONE = 0
    VALUES_DIFFER = 1  # KeyError: 'JPY' and KeyError: 'KRW'
    SAME = 2  # numbers and ids aside


class Agreement(IntEnum):
    NONE = 0
    STOCK_MESSAGE = 1  # says nothing by itself
    MESSAGE = 2
    PLACE = 3
    PLACE_AND_MESSAGE = 4


@dataclass(frozen=True)
class Signature:
    type: str | None
    message: str
    frames: list[Frame]

    @classmethod
    def of(cls, error: str, frames: list[Frame]) -> Self:
        error = error.strip()[:LONGEST_COMPARED]
        found = _HEADLINE.fullmatch(error)
        if not found or not re.search(r"[A-Z]|^panic$", found[1]):
            return cls(None, error, frames)
        # Sentry names a panic by the type of its value, which the printed trace does not show.
        return cls(None if found[1] == "panic" else found[1], found[2] or "", frames)

    @property
    def phrase(self) -> str:
        """The longest stretch of the message that should be the same in every event, for a search."""
        for text in (_QUOTED.sub("\n", self.message), self.message):
            parts = re.split(r"""[\n'"`\\*]|\.\.\.|…""", _NUMBER.sub("\n", text))
            if _WORD.search(longest := max((part.strip(" .,:;()[]") for part in parts), key=len)):
                return longest[:TITLE_LENGTH]
        return ""

    def agreement(self, raised: Raised) -> Agreement:
        if self.type and raised.type and plain_type(self.type) != plain_type(raised.type):
            return Agreement.NONE
        likeness = self.likeness(raised.message)
        if self.frames and raised.stack.frames:
            return max(self._by_stack(stack, raised.message, likeness) for stack in (raised.stack, raised.minified))
        return self._by_message() if likeness == Likeness.SAME else Agreement.NONE

    def likeness(self, message: str) -> Likeness:
        if message and message == self.message:
            return Likeness.SAME
        ours, theirs = _without_numbers(self.message), _without_numbers(message[:LONGEST_COMPARED])
        shorter, longer = sorted((ours, theirs), key=len)
        cut_short = shorter.endswith(("...", "…")) or len(shorter) >= TITLE_LENGTH
        if _WORD.search(shorter) and (shorter == longer or (cut_short and longer.startswith(shorter.rstrip(".…")))):
            return Likeness.SAME
        return Likeness.VALUES_DIFFER if _QUOTED.sub("#", ours) == _QUOTED.sub("#", theirs) else Likeness.NONE

    def points_at(self, place: str) -> bool:
        """Whether Sentry's one-line culprit names a function of this stack."""
        return not {function_name(frame) for frame in self.frames}.isdisjoint(re.findall(r"[\w$]+", place))

    def _by_message(self) -> Agreement:
        return (
            Agreement.MESSAGE
            if _WORD.search(self.message) and not _STOCK.search(self.message)
            else Agreement.STOCK_MESSAGE
        )

    def _by_stack(self, stack: Stack, message: str, likeness: Likeness) -> Agreement:
        if not stack.frames:
            return Agreement.NONE
        key = key_frame(stack)
        depth = stack.frames.index(key)
        # Frames inside the key one are a library's, and may vary. If Sentry has none, the ticket's are another fault's.
        ours = next((frame for frame in self.frames[: None if depth else 1] if same_place(frame, key)), None)
        if ours is None:
            cut_off = len(self.frames) <= depth and all(map(same_place, self.frames, stack.frames))
            return self._by_message() if cut_off and likeness == Likeness.SAME else Agreement.NONE
        if not stack.own and not all(map(same_place, self.frames[:4], stack.frames)):
            return Agreement.NONE  # the key frame may be a library's that everything calls
        if likeness == Likeness.SAME:
            return Agreement.PLACE_AND_MESSAGE
        same_wording = likeness == Likeness.VALUES_DIFFER and _WORD.search(_QUOTED.sub("", self.message))
        same_line = ours.line is not None and ours.line == key.line
        return Agreement.PLACE if same_line or same_wording or not (self.message and message) else Agreement.NONE


def key_frame(stack: Stack) -> Frame:
    """The innermost frame of the application's own code."""
    return stack.frames[stack.own[0] if stack.own else 0]


def same_place(one: Frame, other: Frame) -> bool:
    """Lines move between releases, and each installation has its own path, so neither has to agree."""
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
