"""Go's panics and fatal errors, recovered ones too."""

import re

from servers.common.text.schema import Frame, ParsedError
from servers.common.text.traces.lines import LONGEST_MESSAGE_LINES, MOST_NOISE, Lines, ParsedTrace, next_lines

_PANIC = re.compile(r"(?:\bpanic(?: serving \S+| recovered)?|^fatal error): (.+?)(?: \[recovered[\w, ]*\])?$")
_GOROUTINE = re.compile(r"goroutine \d+ (?:\S+=\S+ )*\[.*\]:$")
_PLACE = re.compile(r"((?:[A-Za-z]:|/).*?\.(?:go|s)|\S+?\.(?:go|s)):(\d{1,9})(?: \+0x[\da-f]+)?(?: \w+=0x[\da-f]+)*")
_CALL = re.compile(r"([\w./%~-]+(?:\[\.\.\.\]|\(\*?[\w.\[\]]+\)\.|[\w.-])*?)(?:\([^()]*\))?")
_ARGUMENTS = re.compile(r"\w\((?:\{*0x|\.\.\.\))")
_RUNTIME = re.compile(r"(?:internal/)?runtime(?:/\w+)*\.")


def is_frame(text: str) -> bool:
    """True for either of a frame's two lines: the call, or the file and line under it."""
    return _is_place(text) or (text.endswith(")") and bool(_ARGUMENTS.search(text) and _CALL.fullmatch(text)))


def _is_place(text: str) -> bool:
    return ".go:" in text and bool(_PLACE.fullmatch(text))


def read(lines: Lines, at: int) -> ParsedTrace | None:
    text = lines[at].text
    panic = _PANIC.search(text) if "panic" in text or text.startswith("fatal") else None
    if not panic:
        starts_goroutine = text.startswith("goroutine") and _GOROUTINE.match(text)
        is_above_place = at + 1 < len(lines) and _is_place(lines[at + 1].text)
        starts_frame = is_above_place and "." in text and _CALL.fullmatch(text)
        if not (starts_goroutine or starts_frame):
            return None
        frames, end = _frames(lines, at)
        return ParsedTrace([ParsedError(frames=frames)] if frames else [], end)
    chain = [ParsedError(type="panic", message=panic[1])]
    for index, line in next_lines(lines, at + 1, LONGEST_MESSAGE_LINES):
        if again := _PANIC.match(line.text):  # raised while the first was being handled
            if not line.indent and index > at + 1:
                break
            if again[1] != chain[0].message:
                chain.insert(0, ParsedError(type="panic", message=again[1]))
        elif _GOROUTINE.search(line.text) or _is_place(line.text):
            chain[0].frames, end = _frames(lines, index if line.text.endswith(":") else index - 1, len(chain) > 1)
            return ParsedTrace(chain, _after_other_goroutines(lines, end))
    # With no stack, "don't panic: ..." is only a sentence.
    alone = text.startswith("panic: ") or panic[1].startswith(("runtime error", "concurrent map", "all goroutines"))
    return ParsedTrace(chain[-1:], at + 1) if alone else None


def _frames(lines: Lines, start: int, repanicked: bool = False) -> tuple[list[Frame], int]:
    frames: list[Frame] = []
    function = None
    spawned = False
    end = start + 1
    for index in range(start, len(lines)):
        text = lines[index].text
        if index > end + 2 * MOST_NOISE or (index > start and text.startswith(("goroutine ", "panic: "))):
            break
        if place := _PLACE.fullmatch(text):
            if not spawned:
                frames.append(Frame(file=place[1], line=int(place[2]), function=function))
            function, end = None, index + 1
        elif text.startswith("created by "):
            spawned = True
        elif call := _CALL.fullmatch(text):
            function = call[1]
    # Above the call to panic is only the code that recovered from it.
    panics = [index for index, frame in enumerate(frames) if frame.function in ("panic", "runtime.gopanic")]
    frames = frames[panics[-1] + 1 :] if panics and not repanicked else frames
    own = next((index for index, frame in enumerate(frames) if not _RUNTIME.match(frame.function or "")), 0)
    return frames[own:], end


def _after_other_goroutines(lines: Lines, end: int) -> int:
    """A fatal error lists every goroutine, but only the first one failed."""
    while other := next((i for i, line in next_lines(lines, end, 1) if _GOROUTINE.match(line.text)), None):
        end = _frames(lines, other)[1]
    return end
