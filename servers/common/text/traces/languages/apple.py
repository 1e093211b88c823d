"""Apple's crash reports: the JSON of an .ips file, and the older text. Each is read whole, not line by line."""

import re
from collections.abc import Iterator
from itertools import dropwhile, islice
from typing import Any, NamedTuple

from pydantic_core import from_json

from servers.common.text.schema import Frame, ParsedError
from servers.common.text.strings import shortened
from servers.common.text.traces.lines import LONGEST_LINE

MOST_REPORTS = 5  # in one text
LONGEST_REPORT = 2_000_000
MOST_FRAMES = 200

_QUOTE_MARKS = re.compile(r"^[> ]++", re.M)
_IPS_BODY = re.compile(r'\{\s*+"(?:uptime|procName|procRole|pid|incident|captureTime|exception|userID|modelCode)"')
_IPS_LINE = re.compile(r'^\{\s*+"', re.M)
_PLACEHOLDER_FOR_A_NUMBER = re.compile(r"(?<=[:,\[])\s*+\d*+\[[a-z_-]++\d*+\]\d*+(?=\s*+[,}\]])")
_TYPE = re.compile(r"Exception Type:\s++(EXC_[A-Z_]++)(?: \((SIG[A-Z]++))?")
_DETAIL = re.compile(r"(?:Exception (?:Subtype|Message|Reason)|Termination Reason):[ \t]++(.++)")
_REASON = re.compile(r"Fatal error: .++|(?<=uncaught exception ')\w++', reason: .++|Swift runtime failure: [^+\n]++")
_STACKS = (
    re.compile(r"(?:Last Exception Backtrace|Application Specific Backtrace 1):"),
    re.compile(r"Thread \d++ Crashed:.*+"),
)
_FRAME = re.compile(r"\s*+(\d{1,4})\s++(\S.{0,80}?)\s++0x[\da-f]++ ++(.++)")
_SOURCE = re.compile(r" \(([^():]++):(\d{1,9})\)(?: \[inlined\])?$")
# The frames above the application's own, in these libraries, only raise the error.
_RAISES = re.compile(r"lib(?:system|swift|objc|c\+\+|dispatch)|(?:com\.apple\.)?(?:Core)?Foundation$")


class _AppleFrame(NamedTuple):
    image: str
    frame: Frame


def crashes_in(text: str) -> list[ParsedError]:
    """A report that macOS has translated holds both forms, and counts once."""
    text = _QUOTE_MARKS.sub("", text[:LONGEST_REPORT].replace("\r", "").replace("\xa0", " "))
    return list(_text_reports(text)) or list(_ips_reports(text))


def _crash(kind: str | None, details: list[str], reasons: str, stack: list[_AppleFrame]) -> ParsedError:
    reason = _REASON.search("\n".join([reasons, *(each.frame.function or "" for each in stack)]))
    message = reason[0].replace("', reason: '", ": ").strip().removesuffix("'") if reason else ", ".join(details)
    stack = [each for each in stack if not (each.frame.function or "").startswith("Swift runtime failure")]
    own = list(dropwhile(lambda each: _RAISES.match(each.image), stack)) or stack
    return ParsedError(type=kind, message=shortened(message, LONGEST_LINE), frames=[each.frame for each in own])


def _frame(image: str, symbol: str, file: str, line: int) -> _AppleFrame:
    if file.lstrip("/").startswith("<"):  # <compiler-generated>
        file, line = "", 0
    return _AppleFrame(image, Frame(file=file[-LONGEST_LINE:], line=line or None, function=symbol[:LONGEST_LINE]))


def _text_reports(text: str) -> Iterator[ParsedError]:
    headers = list(islice(_TYPE.finditer(text), MOST_REPORTS))
    for header, following in zip(headers, [*headers[1:], None], strict=False):
        report = text[header.end() : following.start() if following else None]
        summary = re.split(r"\nThread \d", report, maxsplit=1)[0]
        details = [*filter(None, [header[2]]), *(" ".join(each.split()) for each in _DETAIL.findall(summary)[:1])]
        yield _crash(header[1], details, summary, _text_stack(report))
    if not headers and (stack := _text_stack(text)):  # only the crashed thread was pasted
        yield _crash(None, [], text, stack)


def _text_stack(report: str) -> list[_AppleFrame]:
    """Where an exception was thrown, if the report says, since the crashed thread then only shows the abort."""
    for heading in filter(None, (pattern.search(report) for pattern in _STACKS)):
        stack: list[_AppleFrame] = []
        for line in filter(str.strip, report[heading.end() :].split("\n", 2 * MOST_FRAMES)[: 2 * MOST_FRAMES]):
            found = _FRAME.fullmatch(line[:LONGEST_LINE].rstrip())
            if not found or len(stack) == MOST_FRAMES:
                break
            image, place = found[2], found[3]
            source = _SOURCE.search(place)
            symbol = place[: source.start()] if source else place
            name, plus, offset = symbol.partition(" + ")
            symbol = f"{image}{plus}{offset}" if name.startswith("0x") else name
            stack.append(_frame(image, symbol, source[1] if source else "", int(source[2]) if source else 0))
        if stack:
            return stack
    return []


def _ips_reports(text: str) -> Iterator[ParsedError]:
    """The first line of an .ips file is a JSON object of its own. The report follows, and may be cut short."""
    text = _PLACEHOLDER_FOR_A_NUMBER.sub("0", text)
    starts = {
        found.start() for pattern in (_IPS_BODY, _IPS_LINE) for found in islice(pattern.finditer(text), MOST_REPORTS)
    }
    for start in sorted(starts):
        try:
            report = from_json(text[start:].replace("\n", " "), allow_partial=True)
        except ValueError:
            continue
        exception = _field(report, "exception", dict)
        if (kind := _field(exception, "type", str)).startswith("EXC_"):
            details = [detail for name in ("signal", "subtype") if (detail := _field(exception, name, str))]
            notes = (
                note for notes in _field(report, "asi", dict).values() if isinstance(notes, list) for note in notes
            )
            thrown = _field(report, "exceptionReason", dict)
            if name := _field(thrown, "name", str):
                details = [f"{name}: {_field(thrown, 'composed_message', str)}"]
            yield _crash(kind[:LONGEST_LINE], details, "\n".join(map(str, notes)), _ips_stack(report))


def _ips_stack(report: Any) -> list[_AppleFrame]:
    threads, images = _field(report, "threads", list), _field(report, "usedImages", list)
    crashed = next((each for each in threads if _field(each, "triggered", bool)), None)
    crashed = crashed or _item(threads, _field(report, "faultingThread", int))
    stack = []
    for frame in (_field(report, "lastExceptionBacktrace", list) or _field(crashed, "frames", list))[:MOST_FRAMES]:
        image = _field(_item(images, _field(frame, "imageIndex", int)), "name", str)
        symbol = _field(frame, "symbol", str) or f"{image} + {_field(frame, 'imageOffset', int)}"
        stack.append(_frame(image, symbol, _field(frame, "sourceFile", str), _field(frame, "sourceLine", int)))
    return stack


def _field(record: Any, name: str, kind: type) -> Any:
    """The field if it is of this type, and otherwise the type's empty value."""
    value = record.get(name) if isinstance(record, dict) else None
    return value if type(value) is kind and (kind is not int or 0 <= value < 2**63) else kind()  # type: ignore[operator]


def _item(items: list[Any], index: int) -> Any:
    return items[index] if index < len(items) else None
