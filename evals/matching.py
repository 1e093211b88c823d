"""Expectations of a value in the agent's JSON output, found by a dotted path such as `locations.0.path`."""

import json
from collections.abc import Sequence
from types import NoneType
from typing import Annotated, Any, Self, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, JsonValue, model_validator

EVERY = "*"


def one_or_more(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


Values = Annotated[list[JsonValue], BeforeValidator(one_or_more)]


class Condition(BaseModel, extra="forbid"):
    equals: JsonValue = None
    one_of: Values = []
    has: Values = []  # items of a list, or parts of a text in any case
    lacks: Values = []
    at_least: float | None = None  # a number, or the length of a list or text
    at_most: float | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare_value_means_equals(cls, given: object) -> object:
        return given if isinstance(given, dict) else {"equals": given}

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if "equals" not in self.model_fields_set and not self.model_dump(exclude_defaults=True):
            raise ValueError("give a value, or one of equals, one_of, has, lacks, at_least and at_most")
        return self

    def holds(self, value: JsonValue) -> bool:
        size = len(value) if isinstance(value, str | list | dict) else value
        return (
            ("equals" not in self.model_fields_set or _same(value, self.equals))
            and (not self.one_of or any(_same(value, option) for option in self.one_of))
            and all(_contains(value, part) for part in self.has)
            and not any(_contains(value, part) for part in self.lacks)
            and (self.at_least is None or (size is not None and size >= self.at_least))
            and (self.at_most is None or (size is not None and size <= self.at_most))
        )

    def __str__(self) -> str:
        verbs = {"equals": "be", "one_of": "be one of", "has": "have", "lacks": "lack"}
        parts = self.model_dump(exclude_unset=True).items()
        return "to " + " and ".join(f"{verbs.get(key, 'be ' + key.replace('_', ' '))} {show(v)}" for key, v in parts)


def show(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _same(value: JsonValue, wanted: JsonValue) -> bool:
    """A report's ids are strings, and people write them as numbers."""
    if isinstance(value, list) and isinstance(wanted, list):
        return len(value) == len(wanted) and all(map(_same, value, wanted))
    return value == wanted or (type(wanted) is int and value == str(wanted))


def _contains(value: JsonValue, part: JsonValue) -> bool:
    if isinstance(value, list):
        return any(_same(item, part) for item in value)
    return value is not None and str(part).casefold() in str(value).casefold()


def value_at(document: Any, path: Sequence[str]) -> Any:
    """Raises LookupError where the path runs out, so that `lacks` cannot pass on something that is not there."""
    if not path:
        return document
    step, *rest = path
    if not isinstance(document, list | dict):
        raise LookupError(step)
    if step == EVERY:
        return [value_at(item, rest) for item in document]
    return value_at(document[int(step)] if isinstance(document, list) else document[step], rest)


def check_path(shape: Any, path: Sequence[str]) -> None:
    """Raises ValueError unless documents of this type can have this path."""
    for step in path:
        shape = _type_at(shape, step)


def _type_at(shape: Any, step: str) -> Any:
    if NoneType in get_args(shape):
        shape = get_args(shape)[0]
    if get_origin(shape) is list and step != EVERY and not step.isdecimal():
        raise ValueError(f"a list comes before {step!r}: put a position such as 0, or {EVERY} for every item")
    if get_origin(shape) in (list, dict):
        return get_args(shape)[-1]
    for option in (shape, *get_args(shape)):
        if isinstance(option, type) and issubclass(option, BaseModel):
            if step not in option.model_fields:
                raise ValueError(f"there is no field {step!r}; there are {', '.join(option.model_fields)}")
            inner = option.model_fields[step].annotation
            return option if Self in get_args(inner) else inner
    raise ValueError(f"{step!r} follows a value that has no fields")
