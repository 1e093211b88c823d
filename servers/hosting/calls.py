"""The steps of one tool call: validate its arguments, run it under a deadline, and redact what comes out."""

import json
from collections.abc import Awaitable, Callable
from functools import lru_cache
from typing import Any, TypeVar

import structlog
from pydantic import ValidationError

from servers.common.deadline import deadline
from servers.common.errors import SourceError
from servers.common.schema import Call, Result
from servers.common.text.strings import encodable, map_strings, shortened
from servers.hosting.caller import RequestContext

MAX_ARGUMENT_CHARACTERS = 250_000  # four times the longest report that the agent sends
LONGEST_CACHED_TEXT = 200

log = structlog.get_logger()
T = TypeVar("T", bound=Result)


def cached_scrub(scrub: Callable[[str], str]) -> Callable[[str], str]:
    """Caches the redaction of short strings: paths, names and reasons recur from one result to the next."""
    cached = lru_cache(maxsize=4096)(scrub)
    return lambda text: cached(text) if len(text) <= LONGEST_CACHED_TEXT else scrub(text)


def validated(call: type[Call[Any]], arguments: dict[str, Any]) -> Call[Any]:
    size = _characters(arguments)
    if size > MAX_ARGUMENT_CHARACTERS:
        limit = f"the limit is {MAX_ARGUMENT_CHARACTERS:,}. Send only the part that matters."
        raise SourceError("invalid", f"The arguments for {call.tool} hold {size:,} characters; {limit}")
    try:
        return call.model_validate(map_strings(arguments, encodable, keys=False))
    except ValidationError as error:
        problems = []
        for problem in error.errors()[:5]:
            argument = ".".join(map(str, problem["loc"]))
            problems.append(f"{shortened(argument, 80)}: {problem['msg']}")
        raise SourceError("invalid", f"Wrong arguments for {call.tool}. {'; '.join(problems)}.") from None


def _characters(value: Any) -> int:
    """The size of a JSON value. An empty one counts as 1, so that a huge list of them is over the limit too."""
    match value:
        case str():
            return len(value) or 1
        case list():
            return sum(map(_characters, value)) or 1
        case dict():
            return sum(map(len, value)) + sum(map(_characters, value.values())) or 1
    return 1


async def run_redacted(
    context: RequestContext, name: str, work: Callable[[], Awaitable[T]], seconds: float, scrub: Callable[[str], str]
) -> tuple[T, str]:
    """Run `work` under a deadline, and return its result and redacted JSON. Raises only SourceError."""
    try:
        async with deadline(seconds, context.session.report_progress):
            result = await work()
        clean = scrubbed(result.model_dump(mode="json", exclude_defaults=True), scrub)
        return result, json.dumps(clean, ensure_ascii=False, separators=(",", ":"))
    except SourceError:
        raise
    except Exception as error:
        log.exception("tool_crashed", tool=name)
        crash = f"{name} crashed ({type(error).__name__}). The server's log has the details."
        raise SourceError("unavailable", crash) from None


def scrubbed(value: Any, scrub: Callable[[str], str]) -> Any:
    return map_strings(value, lambda text: scrub(encodable(text)), keys=False)
