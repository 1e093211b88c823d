"""A tool's result as a model reads it: compact JSON, with numbered lines of code, redacted again."""

from typing import Any

from agent.guards import filters
from servers.common.schema import Image, Result
from servers.common.text.strings import map_strings


def for_prompt(result: Result, *, code: bool = False) -> Any:
    value = result.model_dump(mode="json", exclude_defaults=True)
    return _numbered(map_strings(value, lambda text: filters.for_model(text, code=code)))


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{image.base64}"


def _numbered(value: Any) -> Any:
    """Number each line of code. Models miscount, and a citation of the wrong line is dropped."""
    match value:
        case {"start": int(start), "text": str(text)}:
            return "\n".join(f"{number} {line}" for number, line in enumerate(text.splitlines(), start))
        case dict():
            return {key: _numbered(item) for key, item in value.items()}
        case list():
            return [_numbered(item) for item in value]
    return value
