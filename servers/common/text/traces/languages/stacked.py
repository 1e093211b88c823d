"""A headline with frames under it: the JVM, JavaScript, .NET and Ruby's loggers. Also a headline with none."""

import re
from functools import lru_cache

from servers.common.text.schema import Frame, ParsedError
from servers.common.text.traces.headline import above_frames, any_name, in_prose, typed
from servers.common.text.traces.languages import ruby
from servers.common.text.traces.lines import LONGEST_MESSAGE_LINES, MOST_NOISE, Lines, ParsedTrace, next_lines

LONGEST_PROPERTIES = 40  # lines that Node prints between an error's frames and its cause

_JVM_NAME = r"(?:[\w.@-]*+/){0,2}(?P<function>[\w$]++(?:\.[\w$<>-]++|/(?:0x)?[\da-f]++)++(?: [\w ]++(?=\())?)"
_JVM_SOURCE = r"[\w$ -]++\.[a-z]++|SourceFile|Unknown Source|Native Method|<generated>|r8-map-id-\w++"
_JVM_FILE = rf"(?P<file>{_JVM_SOURCE})?(?::(?P<line>-?\d++))?"
_JS_PLACE = r"(?P<file>[^\s(].*?):(?P<line>\d++)(?::\d++)?"
_JS_FILE = r"(?P<file>\S+?\.[cm]?[jt]sx?(?:\?\S*?)?|\w++://\S+?)"
# .NET translates "at", "in" and "line".
_DOTNET_AT = "at|bei|\u00e0|en|em|in|w|v|a|vid|ved|bij|\u0432|\u5728|\u5834\u6240|\uc704\uce58:|konum:"
_DOTNET_NAME = r"(?P<function>[A-Z<][\w`+<>$|]*+(?:[.:][\w.`+<>$|]++)++)(?:\[[\w,]*+\])?"
_DOTNET_PLACE = r"(?P<file>.+?(?:\.(?:cs|vb|fsx?|\w\whtml|razor|xaml|as[pc]x|cpp)|>)):(?:\S{1,10} )?(?P<line>\d++)\.?"
_FORMS = (
    rf"(?:at )?{_JVM_NAME} ?\({_JVM_FILE}(?<!\()\)(?: ?~?\[.*)?",
    rf"at {_JVM_NAME} ?\({_JVM_FILE}(?<=\d)\)\W(?!.* at ).*",  # with another column after it
    rf"at (?:async )?(?P<function>[^()]+?)(?: \[as [^\]]*+\])? ?\((?:eval at .*\), )?{_JS_PLACE}\)",
    r"at (?:async )?(?P<function>[^\s()]++(?: [^\s()]++)?) \((?P<file><anonymous>|native)\)",
    r"at (?:async )?(?P<file>(?:[A-Za-z]:\\|/)[^()]*?|[^\s()]+?):(?P<line>\d++):\d++",
    rf"(?:{_DOTNET_AT}) {_DOTNET_NAME} ?\([^()]*+\)(?:\+\w++\(\))?(?: \[0x\w++\])?(?: \S{{1,8}} {_DOTNET_PLACE})?",
    r"(?P<function>[A-Z][\w.:`+<>]++) ?\([^()]*+\) \(at (?P<file>.+):(?P<line>\d++)\)",  # Unity
    r"at (?P<function>[a-z]\w*+(?:\.[\w$<>]++){2,}+)",  # Google Play, for a native method
    r"(?:async\*)?(?P<function>[\w$./<>*\[\] -]{0,200}+)@(?P<file>\S+?):(?P<line>\d++):\d++",  # Firefox and Safari
    rf"(?P<function>[\w$.<>/]++|\(anonymous\))\s++(?:@ )?{_JS_FILE}:(?P<line>\d++)(?::\d++)?",  # their consoles
    rf"(?P<function>[\w$.]++|\(anonymous function\)|Global Code) \({_JS_FILE}(?:, line |:)(?P<line>\d++)(?::\d++)?\)",
)
_FRAMES = [re.compile(form) for form in _FORMS]
_MAY_BE_FRAME = re.compile(r"^at |:\d|\)|line \d")
_NO_FILE = ("Unknown Source", "Native Method", None)
_CAUSE = re.compile(r"(?:Caused by:?|\[?cause\]?:|---> ?(?:\(Inner Exception #0\))?|\[errors\]: \[)\s*")
_INNER_END = re.compile(r"---.*(?:inner|intern|wewn|\u5185\u90e8|\u0432\u043d\u0443\u0442\u0440).*---")
_FILLER = re.compile(r"\.\.\. ?\d+ |---|at |\}")
_SOURCE_LINE = re.compile(r"((?:/|file:|[A-Za-z]:\\).*\.[cm]?[jt]sx?):(\d{1,9})")


def is_frame(text: str) -> bool:
    return _place(text) is not None


def read(lines: Lines, at: int) -> ParsedTrace | None:
    text = lines[at].text
    if is_frame(text):  # its headline was not pasted
        found = _trace(lines, at, ParsedError())
        with_line = sum(frame.line is not None for frame in found.chain[0].frames)
        is_trace = with_line > 1 or len(found.chain) > 1 or (with_line and text.startswith("at "))
        return found if is_trace else ParsedTrace([], found.end)
    text = text[cause.end() :] if (cause := _CAUSE.match(text)) else text
    sure = typed(text)
    if not (sure or any_name(text) or text.endswith("):")):
        return None
    if not sure and lines[at].prefix and at + 1 < len(lines) and not lines[at + 1].prefix and ": " in text:
        return None  # a logger's name and its message
    for distance, (_, line) in enumerate(next_lines(lines, at + 1, LONGEST_MESSAGE_LINES if sure else MOST_NOISE)):
        if is_frame(line.text) or (_CAUSE.match(line.text) and typed(line.text)):
            if not (error := above_frames(text, adjacent=True)):
                break
            if not error.message and distance and text.endswith(":"):
                error.message = lines[at + 1].text
            found = _trace(lines, at + 1, error)
            error.frames[:0] = _syntax_error_place(lines, at, error)
            return found
        if typed(line.text) or "most recent call" in line.text or not (sure or line.prefix or ":" in text):
            break
    error = in_prose(text)
    return ParsedTrace([error, *_anyhow_causes(lines, at)], at + 1) if error else None


def _trace(lines: Lines, start: int, error: ParsedError) -> ParsedTrace:
    """Reads the frames and causes under `error`'s headline."""
    chain = [error]
    current: ParsedError = error
    outer: list[ParsedError] = []  # .NET prints an inner exception's frames first
    suppressed_at = None
    noise_allowed, end = LONGEST_MESSAGE_LINES, start
    for index in range(start, len(lines)):
        line = lines[index]
        text = line.text
        if place := _place(text):
            current.frames.append(Frame(file=place[0], line=place[1], function=place[2]))
            noise_allowed = LONGEST_PROPERTIES if text.endswith("{") else MOST_NOISE
        elif cause := _CAUSE.match(text):
            headline = text[cause.end() :] or (lines[index + 1].text if index + 1 < len(lines) else "")
            if not (inner := above_frames(headline, adjacent=True)):
                continue
            if text.startswith("--->"):
                outer.append(current)
            current, noise_allowed = inner, LONGEST_MESSAGE_LINES
            if suppressed_at is None or line.indent < suppressed_at or not suppressed_at:
                chain.append(inner)
                suppressed_at = None
        elif text.startswith("Suppressed: "):
            current, suppressed_at, noise_allowed = ParsedError(), line.indent, LONGEST_MESSAGE_LINES
        elif outer and _INNER_END.search(text):
            current = outer.pop()
        elif not _FILLER.match(text):
            noise_allowed -= bool(text)
            if (
                noise_allowed < 0
                or index > end + 2 * LONGEST_PROPERTIES
                or (current.frames and _starts_another(lines, index))
            ):
                break
            continue
        end = index + 1
    for link in chain:
        link.message = link.message.removesuffix(" {")
    return ParsedTrace(chain, end)


def _starts_another(lines: Lines, at: int) -> bool:
    line = lines[at]
    starts_thread = line.text.startswith('"')  # in a JVM thread dump
    if typed(line.text) or "most recent call" in line.text or starts_thread:
        return not re.match(r"[a-z]\w*: ['\"\[]", line.text)  # a property of a Node error
    return not line.prefix and bool(above_frames(line.text, adjacent=True)) and (":" in line.text or "." in line.text)


@lru_cache(maxsize=256)  # each line is parsed several times in a row
def _place(text: str) -> tuple[str, int | None, str | None] | None:
    """A frame's file, line and function, or None if the text is not a frame."""
    if not _MAY_BE_FRAME.search(text):
        return None
    if frame := ruby.frame(text):
        return frame.file, frame.line, frame.function
    text = text.removesuffix(" {").removesuffix(",")
    for form in _FRAMES:
        if found := form.fullmatch(text):
            parts = found.groupdict()
            file, line, function = parts.get("file"), parts.get("line"), parts.get("function")
            number = int(line[:9]) if line else 0
            return "" if file in _NO_FILE else file or "", number if number > 0 else None, function or None
    return None


def _syntax_error_place(lines: Lines, at: int, error: ParsedError) -> list[Frame]:
    """Node shows the faulty line above the headline, and only its own loader in the frames."""
    if error.type != "SyntaxError":
        return []
    places = filter(None, (_SOURCE_LINE.fullmatch(line.text) for line in lines[max(0, at - 10) : at]))
    return [Frame(file=place[1], line=int(place[2])) for place in places][-1:]


def _anyhow_causes(lines: Lines, at: int) -> list[ParsedError]:
    """Rust's anyhow lists them under a bare "Caused by:"."""
    rest = [line for _, line in next_lines(lines, at + 1, 10)]
    if len(rest) < 2 or rest[0].text != "Caused by:":
        return []
    numbered = [found[1] for line in rest[1:] if (found := re.fullmatch(r"\d+: (.* .*)", line.text))]
    return [ParsedError(message=message) for message in numbered or [rest[1].text]]
