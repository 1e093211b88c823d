"""A tool's result as a model reads it: compact JSON, with numbered lines of code, through the outbound gate."""

from typing import Any

from agent.guards import gate
from servers.common.schema import Image, Result
from servers.common.text.strings import map_strings


def presented(result: Result, *, code: bool = False) -> Any:
    value = result.model_dump(mode="json", exclude_defaults=True)
    return _numbered(map_strings(value, lambda text: gate.outbound(text, code=code)))


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{image.base64}"


def _numbered(value: Any) -> Any:
    """Models miscount lines, and a line that is cited wrongly is dropped."""
    match value:
        case {"start": int(start), "text": str(text)}:
            return "\n".join(f"{number} {line}" for number, line in enumerate(text.splitlines(), start))
        case dict():
            return {key: _numbered(item) for key, item in value.items()}
        case list():
            return [_numbered(item) for item in value]
    return value
