"""What a redaction rule is.

RE2 finds a rule's candidates in one linear pass over the UTF-8 bytes. The rule's own function then judges each one,
looking only a bounded distance around it, so no input can make redaction slower than linear.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Literal, NamedTuple

import re2

Kind = Literal[
    "secret", "email", "phone", "card", "iban", "ssn", "ip", "user", "name", "bank", "id", "birthdate", "address"
]


class SensitiveSpan(NamedTuple):
    start: int
    end: int
    kind: Kind
    leaked: bool = False  # surely a credential that its owner should rotate
    identity: bytes | None = None  # a canonical form, so that every spelling of a value gets one placeholder


_CHUNK_BYTES = 8192  # a rule runs only on the chunks in which it has a candidate
_OVERLAP = 128  # for a label that ends one chunk and has its value in the next

Judge = Callable[[bytes, int, int], Iterable[SensitiveSpan]]


def _options() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1  # one byte, one step: smaller automata, and offsets are bytes
    options.never_capture = True
    options.log_errors = False
    options.max_mem = 32 << 20
    return options


@cache
def re2_pattern(source: str) -> Any:
    """An RE2 pattern over bytes, without groups. Compiled on first use."""
    return re2.compile(source.encode(), _options())


@dataclass(frozen=True)
class RedactionRule:
    candidates: str
    judge: Judge

    def find(self, data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
        removed_to = 0
        for match in re2_pattern(self.candidates).finditer(data, start, end):
            span = match.span()
            if span[1] > removed_to:
                for finding in self.judge(data, *span):
                    removed_to = finding.end
                    yield finding


def rule(candidates: str) -> Callable[[Judge], RedactionRule]:
    return lambda judge: RedactionRule(candidates, judge)


class RuleSet:
    """Runs many rules. One RE2 pass for each group finds which have a candidate, so text with none is cheap.

    A group's automaton has up to the product of its rules' states. Past RE2's cache it is twenty times slower, so
    rules whose candidates span words go in groups of their own.
    """

    def __init__(self, *groups: Sequence[RedactionRule]) -> None:
        self._groups = groups

    @cached_property
    def _candidate_sets(self) -> list[tuple[Any, Sequence[RedactionRule]]]:
        return [(_candidate_set(*(each.candidates for each in group)), group) for group in self._groups]

    def find(self, data: bytes) -> list[SensitiveSpan]:
        findings: list[SensitiveSpan] = []
        start = 0
        while True:
            end = data.find(b"\n", start + _CHUNK_BYTES) + 1 or len(data)
            chunk = data[start:end]
            for patterns, group in self._candidate_sets:
                for index in sorted(patterns.Match(chunk) or ()):
                    findings += group[index].find(data, start, end)
            if end == len(data):
                return findings
            start = max(data.rfind(b" ", end - 2 * _OVERLAP, end - _OVERLAP), end - 2 * _OVERLAP)


@cache  # rule sets share groups, and so the automaton that RE2 builds as it reads
def _candidate_set(*sources: str) -> Any:
    patterns = re2.Set.SearchSet(_options())
    for source in sources:
        patterns.Add(source.encode())
    patterns.Compile()
    return patterns


@cache
def pattern(source: str) -> re.Pattern[bytes]:
    """Compiled on first use. Letters match in either case, except within (?-i:...)."""
    return re.compile(source.encode(), re.IGNORECASE)


def preceded_by(source: str, data: bytes, at: int, reach: int = 40) -> bool:
    """Whether the bytes just before `at` match."""
    return bool(pattern(rf"(?:{source})\Z").search(data, max(0, at - reach), at))


def match_at(source: str, data: bytes, at: int, reach: int = 200) -> re.Match[bytes] | None:
    """The match that starts exactly at `at`, within `reach` bytes."""
    return pattern(source).match(data, at, at + reach)


def matches_whole(source: str, value: bytes) -> bool:
    return bool(pattern(source).fullmatch(value))


def contains(source: str, value: bytes) -> bool:
    return bool(pattern(source).search(value))
