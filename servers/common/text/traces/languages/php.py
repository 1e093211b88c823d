"""PHP's uncaught exceptions and fatal errors, and Laravel's log and console."""

import re

from servers.common.text.schema import Frame, ParsedError
from servers.common.text.traces.lines import LONGEST_MESSAGE_LINES, MOST_NOISE, Lines, ParsedTrace, next_lines

_TYPE = r"(?P<type>[A-Za-z_][\w\\]*+)"
_FILE = r"(?P<file>(?:[A-Za-z]:|phar:)?[^\s:][^:]{0,300}?\.(?:php|phtml|inc|module))"
_PLACE = rf"{_FILE}(?::| on line )(?P<line>\d{{1,9}})"
_HEADERS = [
    re.compile(rf"\[object\] \({_TYPE}\(code: \w+\): (?P<message>.*) at {_PLACE}\)"),
    re.compile(rf"Uncaught exception '{_TYPE}' with message '(?P<message>.*)' in {_PLACE}"),
    re.compile(
        rf"(?:Uncaught |^Next |^(?![\w ]* error:|Warning:|Notice:|Deprecated:))"
        rf"{_TYPE}(?:: (?P<message>.*))? in (?:file )?{_PLACE}"
    ),
    re.compile(rf"\b(?P<type>(?:Fatal|Parse) error): +(?P<message>.*) in {_PLACE}"),
]
_OPEN_HEADER = re.compile(rf"Uncaught {_TYPE}: (?P<message>.*)")
_LATE_PLACE = re.compile(rf".* in {_PLACE}$")
_CALL = re.compile(
    r"#\d+ (?:(?P<file>.+?)\((?P<line>\d{1,9})\)|\[internal function\]): "
    r"(?P<function>\{closure[^}]*\}|[^\s(]+(?:\(\):\d+\})?)\(.*|#\d+ \{main\}.*"
)
_CONSOLE_PLACE = re.compile(rf"at {_PLACE}")
_CLASS = re.compile(r"[A-Z]\w*+(?:\\\w++)*+")


def is_frame(text: str) -> bool:
    return bool(_CALL.fullmatch(text) if text.startswith("#") else _header(text))


def read(lines: Lines, at: int) -> ParsedTrace | None:
    error = _header(lines[at].text) or _long_header(lines, at)
    if not error:
        if lines[at].text.startswith("#0 ") and _CALL.fullmatch(lines[at].text):
            error = ParsedError(frames=[Frame(file="")])
        else:
            return _console(lines, at)
    chain = [error]
    patience, end = LONGEST_MESSAGE_LINES, at + 1
    for index in range(at + bool(error.type), len(lines)):
        text = lines[index].text
        if call := _CALL.fullmatch(text):
            # Each entry names the function called, and the place that called it.
            error.frames[-1].function = call["function"].replace("\\\\", "\\") if call["function"] else "{main}"
            if call["function"]:
                file = call["file"] or ""
                error.frames.append(Frame(file=file.replace("\\\\", "\\"), line=call["line"] and int(call["line"])))
            patience = MOST_NOISE
        elif other := _header(text):
            if text.startswith("Next "):
                chain.insert(0, other)
            elif text.startswith("[previous exception]"):
                chain.append(other)
            else:
                break
            error, patience = other, LONGEST_MESSAGE_LINES
        elif not text.startswith(("thrown in ", "Stack trace:", "[stacktrace]")):
            if (patience := patience - 1) < 0 or "Error" in text or "Exception" in text:
                break
            continue
        end = index + 1
    return ParsedTrace(chain, end)


def _header(text: str) -> ParsedError | None:
    if not re.search(r"\.(?:php|phtml|inc|module)(?::| on line )\d", text):
        return None
    found = next(filter(None, (header.search(text) for header in _HEADERS)), None)
    if not found or found["type"] == "thrown" or found["type"].islower():
        return None
    return ParsedError(type=found["type"], message=found["message"] or "", frames=[_frame(found)])


def _long_header(lines: Lines, at: int) -> ParsedError | None:
    """A message of several lines has its place after the last."""
    opened = _OPEN_HEADER.search(lines[at].text) if "Fatal error" in lines[at].text else None
    places = (_LATE_PLACE.match(line.text) for _, line in next_lines(lines, at + 1, LONGEST_MESSAGE_LINES))
    if not opened or not (place := next(filter(None, places), None)):
        return None
    return ParsedError(type=opened["type"], message=opened["message"], frames=[_frame(place)])


def _console(lines: Lines, at: int) -> ParsedTrace | None:
    """Artisan prints the class, the message and the place, each on a line of its own."""
    text = lines[at].text
    if not (text.endswith(("Error", "Exception")) and _CLASS.fullmatch(text)):
        return None
    rest = list(next_lines(lines, at + 1, 2))
    if len(rest) < 2 or not (place := _CONSOLE_PLACE.fullmatch(rest[1][1].text)):
        return None
    return ParsedTrace([ParsedError(type=text, message=rest[0][1].text, frames=[_frame(place)])], rest[1][0] + 1)


def _frame(found: re.Match[str]) -> Frame:
    return Frame(file=found["file"], line=int(found["line"]))
