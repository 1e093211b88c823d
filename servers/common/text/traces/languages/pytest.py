"""pytest's long, short and one-line reports."""

import re

from servers.common.text.schema import Frame, ParsedError
from servers.common.text.traces.headline import any_name
from servers.common.text.traces.lines import Lines, ParsedTrace

LONGEST_FUNCTION = 150  # pytest prints each function down to the failing line

_SECTION = re.compile(r"__++ \S.*")
_PLACE = re.compile(r"((?:[A-Za-z]:)?[^\s:][^:]*\.py):(\d{1,9}):(?: in (\S+)| ([\w.]+))?")
_SUMMARY = re.compile(r"(?:.* FAILED |FAILED )?(\S+\.py)(?:::(\S+?)(?:\[.*\])?)? - (.+)")
_DEF = re.compile(r"(?:async )?def (\w+)\(")
_LINK = ("During handling of the above", "The above exception was the direct")


def is_frame(text: str) -> bool:
    return ".py:" in text and bool(_PLACE.fullmatch(text))


def read(lines: Lines, at: int) -> ParsedTrace | None:
    text = lines[at].text
    if ".py" in text and (summary := _SUMMARY.fullmatch(text)):
        error = _error(summary[3])
        error.frames = [Frame(file=summary[1], function=summary[2] and summary[2].rpartition("::")[2])]
        return ParsedTrace([error], at + 1)
    if text.startswith("E ") or (text.startswith("__") and _SECTION.fullmatch(text)) or is_frame(text):
        return _report(lines, at)
    return None


def _report(lines: Lines, at: int) -> ParsedTrace | None:
    chain = [ParsedError()]
    function = None
    end = at + 1
    for index in range(at, len(lines)):
        text, error = lines[index].text, chain[-1]
        new_part = index > at and (text.startswith("===") or _SECTION.fullmatch(text) or "most recent call" in text)
        if new_part or index > end + (LONGEST_FUNCTION if not error.type else 8):
            break
        if place := _PLACE.fullmatch(text):
            if error.type and place[3]:
                break  # the next error's first frame
            error.frames.append(Frame(file=place[1], line=int(place[2]), function=place[3] or function))
            error.type, function, end = error.type or place[4], None, index + 1
        elif text == "E" or text.startswith("E "):
            end = index + 1
            if not error.type and (body := text[1:].strip()) and (any_name(body) or body.startswith("assert ")):
                chain[-1] = _error(body).model_copy(update={"frames": error.frames})
        elif text.startswith(_LINK):
            chain.append(ParsedError())
            function, end = None, index + 1
        elif not function and (defined := _DEF.match(text)):
            function = defined[1]
    for error in chain:
        error.frames.reverse()
    found = [error for error in reversed(chain) if error.type]
    return ParsedTrace(found, end) if found or end > at + 1 else None


def _error(text: str) -> ParsedError:
    return any_name(text) or ParsedError(type="AssertionError" if text.startswith("assert") else None, message=text)
