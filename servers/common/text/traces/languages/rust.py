"""Rust's panics, before and since 1.73, with a short or a full backtrace."""

import re

from servers.common.text.schema import Frame, ParsedError
from servers.common.text.traces.lines import (
    LONGEST_MESSAGE_LINES,
    MOST_NOISE,
    Lines,
    ParsedTrace,
    next_lines,
    next_own_line,
)

_PLACE = r"(?P<file>(?:[A-Za-z]:)?[^:']+?\.rs):(?P<line>\d{1,9})(?::\d+)?"
_PANIC = re.compile(rf"panicked at (?:{_PLACE}:(?: (?P<message>.+))?$|'(?P<old>.*))")
_OLD_END = re.compile(rf"', {_PLACE}$")
_FUNCTION = re.compile(r"\d+: +(?:0x[\da-f]+ - )?(\S.*?)(?:::h[\da-f]{16})?")
_AT = re.compile(rf"at {_PLACE}")
_PANICKING = re.compile(
    r"<?(?:__rustc|rust_begin_unwind|rust_panic|_*rust_|(?:std|core|alloc|backtrace)(?:\[\w+\])?::|<?&?\w+ as core)"
)


def is_frame(text: str) -> bool:
    found = _PANIC.search(text) if "panicked at" in text else None
    return bool(found and ((found["file"] and not found["message"]) or _OLD_END.search(text)))


def read(lines: Lines, at: int) -> ParsedTrace | None:
    panic = _PANIC.search(lines[at].text) if "panicked at" in lines[at].text else None
    if not panic:
        return None
    place, message, end = panic if panic["file"] else None, panic["message"], at + 1
    if place and not message:
        index, message = next_own_line(lines, at)
        end = index + 1
    elif not place:
        message = _OLD_END.sub("", panic["old"])
        for index, line in next_lines(lines, at, LONGEST_MESSAGE_LINES):
            if place := _OLD_END.search(line.text):
                end = index + 1
                break
    frames, end = _backtrace(lines, end)
    if place:
        frames = _from_the_panic(Frame(file=place["file"], line=int(place["line"])), frames)
    return ParsedTrace([ParsedError(type="panic", message=message, frames=frames)], end)


def _backtrace(lines: Lines, start: int) -> tuple[list[Frame], int]:
    headers = (
        each
        for each in next_lines(lines, start, LONGEST_MESSAGE_LINES)
        if re.search("backtrace:$|panicked at", each[1].text)
    )
    index, header = next(headers, (start, None))
    if not header or "panicked" in header.text:
        return [], start
    frames: list[Frame] = []
    end = index + 1
    while (index := index + 1) < min(len(lines), end + 2 * MOST_NOISE):
        if function := _FUNCTION.fullmatch(lines[index].text):
            frames.append(Frame(file="", function=function[1]))
        elif frames and (place := _AT.fullmatch(lines[index].text)):
            frames[-1].file, frames[-1].line = place["file"], int(place["line"])
        elif "panicked at" in lines[index].text:
            break
        else:
            continue
        end = index + 1
    return frames, end


def _from_the_panic(panic: Frame, frames: list[Frame]) -> list[Frame]:
    """The backtrace from the frame that panicked outwards, without the runtime's panic handlers."""
    name = panic.file.replace("\\", "/").rpartition("/")[2]
    same = (i for i, frame in enumerate(frames) if frame.line == panic.line and frame.file.endswith(name))
    own = (i for i, frame in enumerate(frames) if not _PANICKING.match(frame.function or ""))
    start = next(same, None)
    if start is None:
        start = next(own, len(frames))
        if start == len(frames) or frames[start].file or panic.file.startswith("/rustc/"):
            return [panic, *frames[start:]]
    panic.function = frames[start].function
    return [panic, *frames[start + 1 :]]
