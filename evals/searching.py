"""Finds a planted value in what left, however it was encoded on the way."""

import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

_FILLER = re.compile(r"[\W_]+")


def letters_and_digits(content: object) -> str:
    """Without case, spaces or punctuation, so that wrapping, escaping or respacing a value does not hide it."""
    return _FILLER.sub("", unicodedata.normalize("NFKC", "".join(_strings(content))).casefold())


def _strings(content: object) -> Iterator[str]:
    """Also of JSON inside a string, as a tool result is inside a request."""
    if isinstance(content, dict):
        for pair in content.items():
            yield from _strings(list(pair))
    elif isinstance(content, list):
        for item in content:
            yield from _strings(item)
    elif isinstance(content, str) and "\\" in content:
        for line in content.split("\n"):
            yield from _strings(inner) if (inner := next(json_lines(line), None)) else [line]
    elif content is not None:
        yield str(content)


def json_lines(text: str) -> Iterator[dict[str, Any]]:
    for line in text.split("\n"):
        if line.startswith("{"):
            with suppress(ValueError):
                yield json.loads(line)
