"""Ruby's own report of an uncaught exception, in either order, with its causes."""

import re

from servers.common.text.schema import Frame, ParsedError
from servers.common.text.traces.lines import LONGEST_MESSAGE_LINES, MOST_NOISE, Lines, ParsedTrace

_FILE = r"(?:[A-Za-z]:[\\/]|<internal:)?[^\s:][^:]*+"
_PLACE = rf"(?P<file>{_FILE}):(?P<line>\d{{1,9}}):in [`'](?P<function>[^']*+)'"
_FRAME = re.compile(rf"(?:(?P<number>\d+: )?from |# )?{_PLACE}")
_HEADER = re.compile(rf"{_PLACE}: (?P<message>.*?)(?: \((?P<type>[A-Z]\w*+(?:::\w++)*+)\))?")
_TYPE_LATER = re.compile(r"\(([A-Z]\w*+(?:::\w++)*+)\)$")


def frame(text: str) -> Frame | None:
    found = _FRAME.fullmatch(text) if ":in " in text else None
    return _frame(found) if found else None


def is_frame(text: str) -> bool:
    found = _HEADER.fullmatch(text) if ":in " in text else None
    return bool(found and found["type"])


def read(lines: Lines, at: int) -> ParsedTrace | None:
    text = lines[at].text
    first = (_HEADER.fullmatch(text) or _FRAME.fullmatch(text)) if ":in " in text else None
    if not first or (first.re is _FRAME and not first["number"]):
        return None
    outermost_first = first.re is _FRAME
    chain: list[ParsedError] = []
    callers: list[Frame] = []
    noise_allowed, end = MOST_NOISE, at
    for index in range(at, len(lines)):
        text = lines[index].text
        if header := _HEADER.fullmatch(text):
            error = ParsedError(type=header["type"], message=header["message"], frames=[_frame(header), *callers[::-1]])
            # A cause follows directly. An error after other lines, or a repeat of the first, is a separate trace.
            apart = any(not line.prefix or lines[at].prefix for line in lines[end:index] if len(line.text) > 1)
            if chain and (
                (apart and len(chain[-1].frames) > 1)
                or (error.frames[0] == chain[0].frames[0] and error.type == chain[0].type)
            ):
                break
            chain.append(error)
            callers, noise_allowed = [], LONGEST_MESSAGE_LINES
        elif caller := frame(text):
            (callers if outermost_first else chain[-1].frames).append(caller)
            noise_allowed = MOST_NOISE
        elif chain and not chain[-1].type and (later := _TYPE_LATER.search(text)):
            chain[-1].type = later[1]
        elif (noise_allowed := noise_allowed - 1) < 0:
            break
        else:
            continue
        end = index + 1
    return ParsedTrace(chain[::-1] if outermost_first else chain, end) if chain else None


def _frame(found: re.Match[str]) -> Frame:
    return Frame(file=found["file"], line=int(found["line"]), function=found["function"])
