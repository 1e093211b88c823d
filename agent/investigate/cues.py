"""Many patterns, each with a meaning, looked for in one linear pass."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Generic, TypeVar

import re2

Meaning = TypeVar("Meaning")


class Cues(Generic[Meaning]):
    def __init__(self, cues: Sequence[tuple[Meaning, str]]) -> None:
        self._cues = cues

    def found_in(self, text: str) -> list[Meaning]:
        """In the order that the cues were given. Patterns see lower case and straight apostrophes."""
        found = self._patterns.Match(text.lower().replace("\u2019", "'")) or []
        return [self._cues[index][0] for index in sorted(found)]

    @cached_property
    def _patterns(self) -> Any:
        patterns = re2.Set.SearchSet()
        for _, pattern in self._cues:
            patterns.Add(pattern)
        patterns.Compile()
        return patterns
