"""Filters for text on its way to a model, and for text that a model wrote."""

import json
import re
from collections.abc import Collection
from typing import Any

from servers.common.text.clean import visible
from servers.common.text.redact import redact, redact_code

LINK_REMOVED = "[link removed]"

_URL = r"(?:(?:\b[a-z][a-z0-9+.-]{0,20}:|(?<![\w/:]))//(?=[\w\[])|\bwww\.|\b(?:mailto|javascript|data):(?=\S))"
_BARE_URL = r"(?<![\w./-])(?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,24}(?::\d+)?(?:/|\?\w+=)"
_LINK = re.compile(rf"(?:{_URL}|{_BARE_URL})(?:[^\s<>\"'`]*[^\s<>\"'`.,;:!?)\]])?", re.IGNORECASE)
_MARKDOWN_IMAGE = re.compile(r"!\[([^\[\]]*)\](?:\([^()]*\))?")


def for_model(text: str, *, code: bool = False) -> str:
    """Redact again. The server that sent this text may be an old one, or not ours."""
    return (redact_code if code else redact)(visible(text))


def from_model(text: str, known_links: Collection[str] = ()) -> str:
    return without_links(redact(visible(text)), known_links).strip()


def without_links(text: str, known: Collection[str]) -> str:
    """A link or an image is a way to carry data out, so only addresses that code supplied may stay."""
    text = _MARKDOWN_IMAGE.sub(r"\1", text)
    return _LINK.sub(lambda link: link[0] if link[0] in known else LINK_REMOVED, text)


def strings_in(value: Any) -> list[str]:
    match value:
        case str():
            return [value]
        case list():
            return [text for item in value for text in strings_in(item)]
        case dict():
            return strings_in(list(value.values()))
    return []


def compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
