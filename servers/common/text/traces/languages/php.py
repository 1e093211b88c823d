"""PHP's uncaught exceptions, fatal errors and warnings, and Laravel's log and console."""

import re

from servers.common.text.schema import Frame, ParsedError
from servers.common.text.traces.headline import in_prose
from servers.common.text.traces.lines import LONGEST_MESSAGE_LINES, MOST_NOISE, Lines, ParsedTrace, next_lines

_WARNINGS = ("Warning", "Notice", "Deprecated", "Strict Standards")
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
    re.compile(
        rf"\b(?P<type>(?:Fatal|Parse|(?:Recoverable|Catchable) fatal) error|{'|'.join(_WARNINGS)})"
        rf": +(?P<message>.*) in {_PLACE}"
    ),
]
_HAS_A_PLACE = re.compile(r"\.(?:php|phtml|inc|module)(?::| on line )\d")
_OPEN_HEADER = re.compile(rf"Uncaught {_TYPE}: (?P<message>.*)")
_LATE_PLACE = re.compile(rf".* in {_PLACE}$")
_CALL = re.compile(
    r"#\d+ (?:(?P<file>.+?)\((?P<line>\d{1,9})\)|\[internal function\]): "
    r"(?P<function>\{closure[^}]*\}|[^\s(]+(?:\(\):\d+\})?)\(.*|#\d+ \{main\}.*"
)
_CONSOLE_PLACE = re.compile(rf"at {_PLACE}")
_ON_LINE = re.compile(r"\.(?:php|phtml|inc|module)(?=[`'\"*]{0,2},? (?:on |at )?line (\d{1,9}))")
_PHP_WORDING = re.compile(
    r"\b(?:Undefined|Call to|Trying to|Attempt to|Cannot|Invalid|Illegal|Unsupported|Division by|Maximum|Allowed memory"
    r"|Argument \W?\d|Too few|Class \S{1,200} not found|Array to string|syntax error)|\b\w{1,60}\(\):? "
)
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
    noise_allowed, end = LONGEST_MESSAGE_LINES, at + 1
    for index in range(at + bool(error.type), len(lines)):
        text = lines[index].text
        if call := _CALL.fullmatch(text):
            # Each entry names the function called, and the place that called it.
            error.frames[-1].function = call["function"].replace("\\\\", "\\") if call["function"] else "{main}"
            if call["function"]:
                file = call["file"] or ""
                error.frames.append(Frame(file=file.replace("\\\\", "\\"), line=call["line"] and int(call["line"])))
            noise_allowed = MOST_NOISE
        elif other := _header(text):
            if text.startswith("Next "):
                chain.insert(0, other)
            elif text.startswith("[previous exception]"):
                chain.append(other)
            else:
                break
            error, noise_allowed = other, LONGEST_MESSAGE_LINES
        elif not text.startswith(("thrown in ", "Stack trace:", "[stacktrace]")):
            if (noise_allowed := noise_allowed - 1) < 0 or "Error" in text or "Exception" in text:
                break
            continue
        end = index + 1
    return ParsedTrace(chain, end)


def read_place(lines: Lines, at: int) -> ParsedTrace | None:
    """A place that is named without PHP's own label, as in "Undefined index: id in Cart.php on line 202"."""
    text = lines[at].text
    found = _ON_LINE.search(text) if "line " in text else None
    if not found or text.startswith(("thrown in ", "at ")):
        return None
    before, _, path = text[: found.end()].rpartition(" ")
    file = path.lstrip("`'\"*([")
    before = before.removesuffix(" file").removesuffix(" in").removesuffix(" at")
    wording = _PHP_WORDING.search(before)
    error = in_prose(before) or ParsedError(message=before[wording.start() :] if wording else "")
    error.frames = [Frame(file=file, line=int(found[1]))]
    return ParsedTrace([error], at + 1)


def is_minor(error: ParsedError) -> bool:
    """A warning, or a place with no error named, which is seldom the fault if the text also has a real error."""
    is_php = len(error.frames) == 1 and error.frames[0].file.endswith((".php", ".phtml", ".inc", ".module"))
    return is_php and (error.type is None or error.type in _WARNINGS)


def _header(text: str) -> ParsedError | None:
    if not _HAS_A_PLACE.search(text):
        return None
    matches = filter(None, (header.search(text) for header in _HEADERS))
    found = next((each for each in matches if not each["type"].islower()), None)
    if not found:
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
