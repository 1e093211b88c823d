"""Small operations on text that results, reports and model requests share."""

from collections.abc import Callable
from typing import Any


def shortened(text: str, limit: int, mark: str = "…") -> str:
    """At most `limit` characters. A text that was cut ends in `mark`."""
    return text if len(text) <= limit else text[: limit - len(mark)] + mark


def encodable(text: str) -> str:
    """Drops lone surrogates. A JSON escape can spell one, but no transport, database or regex engine accepts it."""
    return text if text.isascii() else text.encode(errors="ignore").decode()


def map_strings(value: Any, change: Callable[[str], str], *, keys: bool = True) -> Any:
    """Change each string of a JSON value. Redacting the encoded form would miss what its escapes break up."""
    match value:
        case str():
            return change(value)
        case list():
            return [map_strings(item, change, keys=keys) for item in value]
        case dict():
            return {change(key) if keys else key: map_strings(item, change, keys=keys) for key, item in value.items()}
    return value
