"""R: base errors with Calls or traceback(), rlang's chains and backtraces, and Shiny's log."""

import re

from servers.common.text.schema import Frame, ParsedError
from servers.common.text.traces.lines import MOST_NOISE, Lines, ParsedTrace, next_lines, next_own_line

_NAME = r"`[^`]+`|[\w.$:@]+"
_HEADERS = [
    re.compile(r"(?:Error|Caused by error)(?: in `(?P<call>[^`]*?)(?:\(\))?`(?: at \S+)?)?:(?: (?P<message>.*))?"),
    re.compile(rf"Error in (?:(?P<call>{_NAME})\(.*?|.*?[\[+*/$<=-].*?) :(?: (?P<message>.*))?"),
    re.compile(rf"Error in (?P<call>{_NAME})\(.*?\): (?P<message>.+)"),  # as knitr and Jupyter print it
    re.compile(r"Warning: Error in (?P<call>\S*): (?P<message>.+)"),
]
_SIGN = re.compile(r"[!\u2139\u2716] |Calls: |Backtrace:|Execution halted|Run `rlang")
_BULLET = re.compile(r"^[!\u2139\u2716ix] ")
_SHINY = re.compile(r"\d+: (?P<function>[^\s(]+)(?: \[(?P<file>.+)#(?P<line>\d{1,9})\])?")
_CALL = re.compile(
    rf"\d+(?P<mark>[:.]) [\s\u2500-\u257f+\\|-]*(?:global |[\w.]+ \(local\) )?(?P<function>{_NAME})\(.*?"
    r"(?: at (?P<file>\S+?)[#:](?P<line>\d{1,9})[\d:]*)?"
)
_SIGNALLING = re.compile(r"(?:\w+:::?)?(?:stop|stopifnot|abort|cli_abort|signal_abort|\.handleSimpleError|h)")


def read(lines: Lines, at: int) -> ParsedTrace | None:
    text = lines[at].text
    header = _header(text) if text.startswith(("Error", "Warning: Error")) else None
    if not header:
        return None
    if " in " not in text.partition(":")[0] + text[:18] and not any(
        _SIGN.match(line.text) for _, line in next_lines(lines, at + 1, 2)
    ):
        return None  # any program may print "Error: ..."
    error, end = _error(lines, at, header)
    chain = [error]
    stack: list[Frame] = []
    for index in range(end, len(lines)):
        text = lines[index].text
        if index < end:
            continue
        if index > end + 2 * MOST_NOISE or text.startswith(("Error", "Warning: Error")):
            break
        if text.startswith("Caused by error") and (header := _header(text)):
            error, end = _error(lines, index, header)
            chain.append(error)
        elif text.startswith("Calls: "):
            names = re.split(r" -> | \.\.\. ", text.removeprefix("Calls: "))
            stack, end = [Frame(file="", function=name) for name in reversed(names)], index + 1
        elif not stack and text[:1].isdigit() and (numbered := _numbered(lines, index)):
            stack, end = numbered
    for error in chain if stack else ():
        named = _without_package(error.frames[0].function) if error.frames else None
        start = next((i for i, frame in enumerate(stack) if named and _without_package(frame.function) == named), None)
        if start is None:
            error.frames += stack if error is chain[-1] else []
        else:
            error.frames = [stack[start].model_copy(update={"function": error.frames[0].function}), *stack[start + 1 :]]
    return ParsedTrace(chain, end)


def _header(text: str) -> re.Match[str] | None:
    return next(filter(None, (header.fullmatch(text) for header in _HEADERS)), None)


def _error(lines: Lines, at: int, header: re.Match[str]) -> tuple[ParsedError, int]:
    index, message = (at, header["message"]) if header["message"] else next_own_line(lines, at)
    frames = [Frame(file="", function=header["call"].strip("`"))] if header["call"] else []
    return ParsedError(type="Error", message=_BULLET.sub("", message), frames=frames), index + 1


def _numbered(lines: Lines, start: int) -> tuple[list[Frame], int] | None:
    entries: list[re.Match[str]] = []
    end = start
    for index in range(start, len(lines)):
        if entry := _SHINY.fullmatch(lines[index].text) or _CALL.fullmatch(lines[index].text):
            entries.append(entry)
            end = index + 1
        elif index >= end + MOST_NOISE or not entries or lines[index].text.startswith(("Error", "Warning: Error")):
            break
    if not entries:
        return None
    if entries[0].re is _CALL and entries[0]["mark"] == ".":
        entries.reverse()  # rlang lists the outermost call first
    # Shiny gives a line inside each function. The others give where it was called, which is a line of its caller.
    places = entries if entries[0].re is _SHINY else [None, *entries[:-1]]
    frames = [
        Frame(
            file=(place and place["file"]) or "",
            line=int(place["line"]) if place and place["line"] else None,
            function=entry["function"].strip("`"),
        )
        for entry, place in zip(entries, places, strict=True)
    ]
    own = next((index for index, frame in enumerate(frames) if not _SIGNALLING.fullmatch(frame.function or "")), 0)
    return frames[own:], end


def _without_package(function: str | None) -> str:
    return (function or "").rpartition(":")[2]
