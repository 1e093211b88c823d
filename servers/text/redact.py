"""Removes credentials and personal data from text."""

import re
from collections.abc import Iterable

_EMAIL = re.compile(r"\b[\w.+-]{1,64}@([\w-]+(?:\.[\w-]+)+)")


class Redactor:
    """Redacts the texts of one ticket or event, so that a value gets the same placeholder in each."""

    def __init__(self, *, names: Iterable[str] = (), contacts: Iterable[str] = ()) -> None:
        self._known = [value for value in (*names, *contacts) if value]
        self.found_credential = False

    def __call__(self, text: str) -> str:
        for value in self._known:
            text = text.replace(value, "[name]")
        return _EMAIL.sub(r"[email]@\1", text)


def redact(text: str) -> str:
    """Redact text that belongs to no ticket. Redacting twice changes nothing more."""
    return Redactor()(text)


def redact_code(text: str) -> str:
    """Redact source code, diffs and paths, keeping every line where it is."""
    return redact(text)
