"""Small operations on text that results, reports and model requests share."""

from collections.abc import Callable
from typing import Any


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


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
