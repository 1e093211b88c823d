"""Works out from CSS whether an element's text can be seen. It covers the ways in which email hides text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from tinycss2.color4 import Color, parse_color

SMALLEST_LEGIBLE_PIXELS = 4
OFF_SCREEN_PIXELS = 500
FAINTEST_LEGIBLE = 0.06  # as opacity, or as the largest difference of a colour channel from the background's
BASE_PIXELS = 16
MOST_VALUES = 8  # lengths or colours kept of one declaration, so that applying it takes constant time

_PIXELS_PER = {"px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78, "rem": 16, "vw": 10, "vh": 10}
_SHIFTS = ("left", "right", "top", "bottom", "text-indent", "margin", "margin-left", "margin-top")
_SIZES = ("height", "max-height", "width", "max-width")
_OVERFLOWS = ("overflow", "overflow-x", "overflow-y")
_PROPERTIES = {
    *("display", "visibility", "content-visibility", "opacity", "position", "clip", "clip-path", "transform"),
    *("white-space", "font-size", "color", "-webkit-text-fill-color", "background-color", "background-image"),
    *_SHIFTS,
    *_SIZES,
    *_OVERFLOWS,
}
_COMPUTED_COLOURS = ("var", "color", "color-mix", "light-dark", "lab", "lch", "oklab", "oklch")
_SHORTHANDS = {"font": ("font-size",), "background": ("background-color", "background-image")}

Colour = tuple[float, float, float, float]  # red, green, blue and alpha, from 0 to 1


class CssLength(NamedTuple):
    number: float
    relative: bool  # to the inherited size of the font

    def pixels(self, inherited: float) -> float:
        return self.number * inherited if self.relative else self.number


@dataclass(frozen=True)
class CssValue:
    """What a declaration's value says that bears on visibility."""

    important: bool = False
    keyword: str | None = None
    lengths: tuple[CssLength, ...] = ()
    colour: Colour | None = None
    gradient: tuple[Colour, ...] = ()
    has_picture: bool = False
    has_unknown_colour: bool = False  # such as a variable
    vanishes: bool = False  # as an opacity or a transform


Declarations = Mapping[str, CssValue]
_UNDECLARED = CssValue()


@dataclass(frozen=True)
class TextStyle:
    """The inherited CSS that decides visibility. A child can override a size or a colour, but not `removed`."""

    removed: bool = False
    invisible: bool = False
    maybe_hidden: bool = False
    pixels: float = BASE_PIXELS
    colour: Colour | None = (0, 0, 0, 1)  # None if it is unknown
    backgrounds: tuple[Colour, ...] = ((1, 1, 1, 1),)  # several for a gradient, and none if unknown
    preformatted: bool = False

    @cached_property
    def hidden(self) -> bool:
        return self.removed or self.invisible or self._is_faint() or self.pixels < SMALLEST_LEGIBLE_PIXELS

    def _is_faint(self) -> bool:
        if not self.colour:
            return False
        differences = (abs(self.colour[at] - background[at]) for background in self.backgrounds for at in range(3))
        return max(differences, default=1) * self.colour[3] < FAINTEST_LEGIBLE


def styled(parent: TextStyle, declared: Declarations) -> TextStyle:
    changes: dict[str, Any] = {"removed": parent.removed or _removes(declared)}
    if visibility := declared.get("visibility", _UNDECLARED).keyword:
        changes["invisible"] = visibility in ("hidden", "collapse")
    if spacing := declared.get("white-space", _UNDECLARED).keyword:
        changes["preformatted"] = spacing.startswith(("pre", "break"))
    if size := declared.get("font-size"):
        if size.lengths:
            changes["pixels"] = size.lengths[0].pixels(parent.pixels)
        elif size.keyword not in ("inherit", "unset", "smaller", "larger"):
            changes["pixels"] = BASE_PIXELS
    for name in ("color", "-webkit-text-fill-color"):
        value = declared.get(name, _UNDECLARED)
        if value.colour or value.has_unknown_colour:
            changes["colour"] = value.colour
    return replace(parent, backgrounds=_backgrounds(declared, parent.backgrounds), **changes)


def _backgrounds(declared: Declarations, behind: tuple[Colour, ...]) -> tuple[Colour, ...]:
    if (colour := declared.get("background-color", _UNDECLARED).colour) and colour[3] > 0.5:
        behind = (colour,)
    image = declared.get("background-image", _UNDECLARED)
    if (
        image.has_picture
        or image.has_unknown_colour
        or declared.get("background-color", _UNDECLARED).has_unknown_colour
    ):
        return ()
    opaque = tuple(stop for stop in image.gradient if stop[3] > 0.5)
    if opaque and len(opaque) == len(image.gradient):
        return opaque
    return behind and (opaque + behind)[:MOST_VALUES]


def _removes(declared: Declarations) -> bool:
    def keyword(name: str) -> str | None:
        return declared.get(name, _UNDECLARED).keyword

    def lengths(names: Sequence[str]) -> list[float]:
        return [each.pixels(BASE_PIXELS) for name in names if name in declared for each in declared[name].lengths]

    clips = any(keyword(name) in ("hidden", "clip") for name in _OVERFLOWS)
    placed = keyword("position") in ("absolute", "fixed")
    return (
        keyword("display") == "none"
        or keyword("content-visibility") == "hidden"
        or any(value.vanishes for value in declared.values())
        or (clips and any(size <= 1 for size in lengths(_SIZES)))
        or any(shift <= -OFF_SCREEN_PIXELS for shift in lengths(_SHIFTS))
        or (placed and ("clip" in declared or "clip-path" in declared))
    )


def declarations(contents: Iterable[Any]) -> Declarations:
    """The declarations that bear on visibility, out of a block that tinycss2 has parsed."""
    found = sorted((each for each in contents if each.type == "declaration"), key=lambda each: each.important)
    return {
        name: _value(name, each)
        for each in found
        for name in _SHORTHANDS.get(each.lower_name, (each.lower_name,))
        if name in _PROPERTIES
    }


def _value(name: str, declaration: Any) -> CssValue:
    tokens = [token for token in declaration.value if token.type not in ("whitespace", "comment")]
    functions = [token for token in tokens if token.type == "function"]
    stops = [token for each in functions if each.lower_name.endswith("gradient") for token in each.arguments]
    scales = (token for each in functions if each.lower_name.startswith("scale") for token in each.arguments)
    return CssValue(
        important=declaration.important,
        keyword=next((token.lower_value for token in tokens if token.type == "ident"), None),
        lengths=tuple(filter(None, map(length_of, tokens[:MOST_VALUES]))),
        colour=next(_colours(tokens), None) if name.endswith("color") else None,
        gradient=tuple(dict.fromkeys(_colours(stops)))[:MOST_VALUES],
        has_picture=any(map(_is_picture, tokens)),
        has_unknown_colour=any(
            each.type == "function" and each.lower_name in _COMPUTED_COLOURS for each in tokens + stops
        ),
        vanishes=(name == "opacity" and any(_fraction(token) < FAINTEST_LEGIBLE for token in tokens))
        or (name == "transform" and 0 in map(_fraction, scales)),
    )


def _is_picture(token: Any) -> bool:
    if token.type == "function" and token.lower_name in ("url", "image-set"):
        return any(each.type != "whitespace" and getattr(each, "value", True) for each in token.arguments)
    return bool(token.type == "url" and token.value)


def _fraction(token: Any) -> float:
    return float(token.value / 100 if token.type == "percentage" else token.value if token.type == "number" else 1)


def length_of(token: Any) -> CssLength | None:
    match token.type:
        case "dimension":
            return CssLength(token.value * _PIXELS_PER.get(token.lower_unit, 1), token.lower_unit not in _PIXELS_PER)
        case "percentage":
            return CssLength(_fraction(token), True)
        case "number" if token.value == 0:
            return CssLength(0, False)
        case "function" if token.lower_name == "calc":
            lengths = filter(None, (length_of(each) for each in token.arguments if each.type != "function"))
            return max(lengths, key=lambda length: length.pixels(BASE_PIXELS), default=None)
    return None


def _colours(tokens: Iterable[Any]) -> Iterator[Colour]:
    for token in tokens:
        if isinstance(colour := parse_color(token), Color) and colour.space in ("srgb", "hsl", "hwb"):
            red, green, blue = (channel or 0 for channel in colour.to("srgb").coordinates)
            yield red, green, blue, colour.alpha
