"""Whether a media query holds where support agents read tickets: on a desktop's screen, in light colours."""

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

from servers.zendesk.thread.selectors import split_at_commas
from servers.zendesk.thread.styles import BASE_PIXELS, length_of


class Desktop(NamedTuple):
    width: int
    height: int
    has_unknown_features: bool


# The first decides what is read. The others show whether some agents would see something else.
SCREENS = (Desktop(1280, 800, False), Desktop(800, 600, False), Desktop(2560, 1440, True))

_FEATURES = {
    "prefers-color-scheme": "light",
    "orientation": "landscape",
    "hover": "hover",
    "any-hover": "hover",
    "pointer": "fine",
    "any-pointer": "fine",
}
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}


def holds(queries: Sequence[Any], screen: Desktop) -> bool:
    return any(_condition(query, screen) for query in split_at_commas(queries))


def _condition(tokens: Sequence[Any], screen: Desktop) -> bool:
    words = {token.lower_value for token in tokens if token.type == "ident"}
    parts = [_bracket(token.content, screen) for token in tokens if token.type == "() block"]
    is_for_screens = words <= {"all", "screen", "only", "not", "and", "or"}
    result = is_for_screens and (any(parts) if "or" in words else all(parts))
    return result != ("not" in words)


def _bracket(content: Sequence[Any], screen: Desktop) -> bool:
    tokens = [token for token in content if token.type not in ("whitespace", "comment")]
    if any(token.type == "() block" for token in tokens):
        return _condition(tokens, screen)
    name, *values = [token.lower_value for token in tokens if token.type == "ident"] or [""]
    if name in _FEATURES:
        return values in ([], [_FEATURES[name]])
    side = name.removeprefix("min-").removeprefix("max-").removeprefix("device-")
    if side not in ("width", "height"):
        return screen.has_unknown_features
    colon_means = {"min-": ">=", "max-": "<="}.get(name[:4], "=")
    return _comparisons_hold(tokens, screen.width if side == "width" else screen.height, colon_means)


def _comparisons_hold(tokens: Sequence[Any], size: int, colon_means: str) -> bool:
    """Reads both `min-width: 40em` and `400px <= width < 700px`."""
    left: float = size
    sign = ""
    for token in tokens:
        if token.type == "literal":
            sign = sign[-1:] + (colon_means if token == ":" else token.value)
            continue
        length = length_of(token)
        right = length.pixels(BASE_PIXELS) if length else size
        if sign and not (sign in _COMPARISONS and _COMPARISONS[sign](left, right)):
            return False
        left, sign = right, ""
    return True
