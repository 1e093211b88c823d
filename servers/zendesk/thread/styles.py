"""Works out from CSS whether an element's text can be seen. It covers the ways in which email hides text."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

SMALLEST_LEGIBLE_PIXELS = 4
OFF_SCREEN_PIXELS = 500
FAINTEST_LEGIBLE = 0.06  # as opacity, or as the largest difference of a colour channel from the background's
BASE_PIXELS = 16

_PIXELS_PER = {"px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78, "rem": 16, "vw": 10, "vh": 10}
_SHIFTS = ("left", "right", "top", "bottom", "text-indent", "margin", "margin-left", "margin-top")

Colour = tuple[float, float, float, float]  # red, green, blue and alpha, from 0 to 1
Declarations = Mapping[str, tuple[Any, ...]]  # each property's tokens


@dataclass(frozen=True)
class TextStyle:
    """The inherited CSS that decides visibility. A child can override a size or a colour, but not `removed`."""

    removed: bool = False
    invisible: bool = False
    pixels: float = BASE_PIXELS
    colour: Colour = (0, 0, 0, 1)
    background: Colour = (1, 1, 1, 1)
    preformatted: bool = False

    @property
    def hidden(self) -> bool:
        contrast = max(
            abs(text - background) for text, background in zip(self.colour[:3], self.background[:3], strict=True)
        )
        faint = contrast * self.colour[3] < FAINTEST_LEGIBLE
        return self.removed or self.invisible or faint or self.pixels < SMALLEST_LEGIBLE_PIXELS


def rules(stylesheet: str) -> Iterator[tuple[str, str]]:
    """Each selector with its declarations. Rules for other screens, under @media, are left out."""
    import tinycss2

    for rule in tinycss2.parse_stylesheet(stylesheet, skip_comments=True, skip_whitespace=True):
        if rule.type == "qualified-rule":
            yield tinycss2.serialize(rule.prelude).strip(), tinycss2.serialize(rule.content)


@lru_cache(maxsize=2048)
def styled(parent: TextStyle, css: str) -> TextStyle:
    declared = _declarations(css)
    style = replace(parent, removed=parent.removed or _removes(declared))
    if visibility := _keyword(declared, "visibility"):
        style = replace(style, invisible=visibility in ("hidden", "collapse"))
    if spacing := _keyword(declared, "white-space"):
        style = replace(style, preformatted=spacing.startswith(("pre", "break")))
    for name, tokens in declared.items():
        if name in ("font", "font-size"):
            sizes = [size for token in tokens if (size := _pixels(token, parent.pixels)) is not None]
            inherits = _keyword(declared, name) in ("inherit", "unset", "smaller", "larger")
            style = replace(style, pixels=sizes[0] if sizes else parent.pixels if inherits else BASE_PIXELS)
        elif name in ("color", "-webkit-text-fill-color") and (colour := _colour(tokens)):
            style = replace(style, colour=colour)
        elif name in ("background", "background-color") and (colour := _colour(tokens)) and colour[3] > 0.5:
            style = replace(style, background=colour)
    return style


def _declarations(css: str) -> Declarations:
    import tinycss2

    found = [each for each in tinycss2.parse_blocks_contents(css, skip_comments=True) if each.type == "declaration"]
    return {
        each.lower_name: tuple(token for token in each.value if token.type not in ("whitespace", "comment"))
        for each in sorted(found, key=lambda each: each.important)
    }


def _removes(declared: Declarations) -> bool:
    def lengths(*names: str) -> list[float]:
        tokens = (token for name in names for token in declared.get(name, ()))
        return [length for token in tokens if (length := _pixels(token, BASE_PIXELS)) is not None]

    opacity = [_fraction(token) for token in declared.get("opacity", ())]
    clips = any(_keyword(declared, name) in ("hidden", "clip") for name in ("overflow", "overflow-x", "overflow-y"))
    placed = _keyword(declared, "position") in ("absolute", "fixed")
    functions = [token for token in declared.get("transform", ()) if token.type == "function"]
    return (
        _keyword(declared, "display") == "none"
        or _keyword(declared, "content-visibility") == "hidden"
        or any(value < FAINTEST_LEGIBLE for value in opacity)
        or (clips and any(size <= 1 for size in lengths("height", "max-height", "width", "max-width")))
        or any(shift <= -OFF_SCREEN_PIXELS for shift in lengths(*_SHIFTS))
        or (placed and ("clip" in declared or "clip-path" in declared))
        or any(each.lower_name.startswith("scale") and 0 in map(_fraction, each.arguments) for each in functions)
    )


def _keyword(declared: Declarations, name: str) -> str | None:
    return next((token.lower_value for token in declared.get(name, ()) if token.type == "ident"), None)


def _fraction(token: Any) -> float:
    return float(token.value / 100 if token.type == "percentage" else token.value if token.type == "number" else 1)


def _pixels(token: Any, inherited: float) -> float | None:
    match token.type:
        case "dimension":
            return float(token.value * _PIXELS_PER.get(token.lower_unit, inherited))
        case "percentage":
            return _fraction(token) * inherited
        case "number" if token.value == 0:
            return 0
        case "function" if token.lower_name == "calc":
            plain = (each for each in token.arguments if each.type != "function")
            lengths = [length for each in plain if (length := _pixels(each, inherited)) is not None]
            return max(lengths, default=None)
    return None


def _colour(tokens: tuple[Any, ...]) -> Colour | None:
    from tinycss2.color4 import Color, parse_color

    for token in tokens:
        if isinstance(colour := parse_color(token), Color) and colour.space in ("srgb", "hsl", "hwb"):
            red, green, blue = (channel or 0 for channel in colour.to("srgb").coordinates)
            return red, green, blue, colour.alpha
    return None
