"""Python: the interpreter's tracebacks, with chains, groups and syntax errors, and those of IPython, Colab and Rich."""

import re

from servers.common.text.schema import Frame, ParsedError
from servers.common.text.traces.headline import any_name, typed
from servers.common.text.traces.lines import MOST_NOISE, Lines, ParsedTrace, TraceLine, next_lines, next_own_line

NEAR = 12  # lines from the last frame, within which a type need not be named like an error
LONGEST_SOURCE = 40  # lines of code, or of local variables, that may be shown under one frame

_HEADER = re.compile(r"Traceback \(most recent call last\)|^Traceback:$|\(most recent call first\):")
_LINK = re.compile(r"During handling of the above exception|The above exception (?:\(.*\) )?was the direct cause")
_NO_MESSAGE = re.compile(r"During handling|The above exception|Traceback|\W*$")
_MEMBER = re.compile(r"\+-\+-+ 1 -+")
_NAME = r"<[\w :.-]+>|[\w.<>]+"
_FILE = re.compile(rf'File "(?P<file>[^"]+)",? *(?:line (?P<line>\d+))?(?:,? ?in\b(?: (?P<function>{_NAME}))?)?,?')
_OTHER_FRAMES = re.compile(
    rf"""File\ (?P<file>[^"].*?):(?P<line>\d+)(?:,\ in\ (?P<function>{_NAME})(?:\(.*)?)?
      | (?P<file2>(?:Cell|Input)\ In\ ?\[\d+\])(?:,\ line\ (?P<line2>\d+))?
        (?:,\ in\ (?P<function2><[^>]+>|[\w.]+)(?:\(.*)?)?
      | (?P<file3><[\w-]+>|(?:[/~.]|[A-Za-z]:|\S+[/\\]|[\w-]+\.py).*?(?<=[\w>]))(?::(?P<line3>\d+))?
        \ in\ (?P<function3><[^>]+>|[\w.]+)(?:\(.*)?""",
    re.X,
)
_ARROW = re.compile(r"(?:-+>|\u2771) *(\d+)|(\d+)\. ")
_SOURCE_FILE = re.compile(r"\.(?:py[cxwi]?|pxi|ipynb)$|^<.*>$")


def is_frame(text: str) -> bool:
    if not text.startswith('File "'):
        return _frame(text) is not None
    found = _FILE.fullmatch(text)
    return bool(found and (found["line"] or found["function"]))


def read(lines: Lines, at: int) -> ParsedTrace | None:
    text = lines[at].text
    if not (("most recent call" in text or text == "Traceback:") and _HEADER.search(text)):
        # With its header cut off, a trace begins at a frame.
        frame = _frame(text) if "File " in text or " in " in text or "In" in text else None
        if not frame or not (frame.line or any(_ARROW.match(line.text) for _, line in next_lines(lines, at + 1, NEAR))):
            return None
    elif re.match(r"\d+: from |\S+\.rb:\d+:in ", next_own_line(lines, at)[1]):
        return None  # Ruby 2.5 prints the same header
    error, end = _traceback(lines, at)
    chain = [error]
    while link := next((i for i, line in _until_next(lines, end) if _LINK.match(line.text)), None):
        start = next((i for i, line in next_lines(lines, link + 1, MOST_NOISE) if _begins(line.text)), None)
        if start is None:
            break
        error, end = _traceback(lines, start)
        chain.append(error)
    members = []
    # An exception group's first member becomes its cause. The others are read as errors of their own.
    while member := next((i for i, line in next_lines(lines, end, 3) if _MEMBER.match(line.text)), None):
        error, end = _traceback(lines, max(member + 1, next_own_line(lines, member)[0]))
        members.append(error)
    chain = [chain[-1], *members] if members else chain[::-1]
    return ParsedTrace([error for error in chain if error.type or error.frames], end)


def _until_next(lines: Lines, start: int) -> list[tuple[int, TraceLine]]:
    """The rest of a message, up to the next trace."""
    rest = []
    for index, line in next_lines(lines, start, 12):
        if "most recent call" in line.text or line.text.startswith("File "):
            break
        rest.append((index, line))
    return rest


def _begins(text: str) -> bool:
    return bool(_HEADER.search(text) or _frame(text) or any_name(text))


def _traceback(lines: Lines, at: int) -> tuple[ParsedError, int]:
    """Reads one traceback. Returns its error and the index of the line after it."""
    frames: list[Frame] = []
    header = lines[at].text if at < len(lines) and _HEADER.search(lines[at].text) else ""
    error = ParsedError()
    if named := re.match(r"([\w.]+) *Traceback", header):  # IPython names the type here too
        error.type = named[1]
    end = index = at + bool(header)
    last = lines[max(0, min(end, len(lines)) - 1)]
    while index < min(len(lines), end + LONGEST_SOURCE):
        line = lines[index]
        text = line.text
        index += 1
        if not text:
            continue
        if _HEADER.search(text) or _LINK.match(text):
            break
        frame = _frame(text)
        if not frame and "\u2500" in header and index < len(lines) and (frame := _boxed_frame(text, lines[index].text)):
            index += 1
        if frame:
            frames.append(frame)
            end, last = index, line
            if ending := _run_on_error(lines, index - 1):
                error = ending
                break
        elif arrow := _ARROW.match(text):
            if frames and frames[-1].line is None:
                frames[-1].line = int((arrow[1] or arrow[2])[:9])
            end = index
        elif text.startswith("Exception Type: "):  # Django's debug page
            value = next_own_line(lines, index - 1)[1].removeprefix("Exception Value: ")
            error, end = ParsedError(type=text.split()[2], message=value), index + 1
            break
        elif ending := _ending(lines, index - 1, last, error.type, near=index - end <= NEAR):
            error, end = ending, index
            break
    error.frames = frames if "call first" in header else frames[::-1]
    return error, end


def _ending(lines: Lines, at: int, last_frame: TraceLine, expected: str | None, *, near: bool) -> ParsedError | None:
    """The "Type: message" line that ends a traceback, or None if this line is code or prose."""
    line = lines[at]
    error = any_name(line.text)
    if not error and expected and line.text.partition(":")[0] == expected:
        error = ParsedError(type=expected, message=line.text.partition(":")[2])
    if not error:
        return None
    sure = error.type == expected or typed(f"{error.type}:")
    is_code = line.indent > last_frame.indent and not (sure and error.message)
    if not (sure or error.message or re.search(r"[a-z][A-Z]|\.", error.type or "")):
        return None  # a word of the prose under a trace that was cut short
    if is_code or (not sure and (expected or not near or (line.prefix and not last_frame.prefix))):
        return None
    if (
        not error.message
        and line.text.endswith(":")
        and at + 1 < len(lines)
        and not _NO_MESSAGE.match(lines[at + 1].text)
    ):
        error.message = lines[at + 1].text
    return error


def _run_on_error(lines: Lines, at: int) -> ParsedError | None:
    """When line breaks were lost, the code and then the error follow the last frame."""
    frame = _FILE.match(lines[at].text)
    rest = lines[at].text[frame.end() :] if frame else ""
    if not rest or next_own_line(lines, at)[1].startswith("File "):
        return None
    found = re.search(r"\s(?=(?:\w++\.)*+[A-Z]\w*+(?:: |$))", rest)
    return any_name(rest[found.end() :]) if found else None


def _frame(text: str) -> Frame | None:
    if text.startswith('File "'):
        found = _FILE.match(text)
        if not found or not (found["line"] or found["function"]):
            return None
        return Frame(
            file=found["file"], line=int(found["line"][:9]) if found["line"] else None, function=found["function"]
        )
    may_be_frame = text.startswith(("File ", "Cell In", "Input In")) or " in " in text
    found = _OTHER_FRAMES.fullmatch(text) if may_be_frame else None
    if not found:
        return None
    file, line, function = (
        found[name] or found[f"{name}2"] or found[f"{name}3"] for name in ("file", "line", "function")
    )
    if not (found["file2"] or _SOURCE_FILE.search(file)):
        return None
    return Frame(file=file, line=int(line[:9]) if line else None, function=function)


def _boxed_frame(text: str, rest: str) -> Frame | None:
    """Rich wraps a long path inside its box."""
    if not re.match(r"[/~]|[A-Za-z]:\\", text):
        return None
    return _frame(text + rest) or _frame(f"{text} {rest}")
