"""Reads one line of a log: its time, its level, and its message without the prefix."""

import json
import re
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

from servers.common.text.clean import printable
from servers.common.text.strings import shortened
from servers.zendesk.attachments.levels import LEVEL_OF, WORDS, LogLevel, level_in, syslog_level
from servers.zendesk.attachments.records import error_in, fields_of, message_in

PREFIX_CHARACTERS = 160


class LogEntry(NamedTuple):
    level: LogLevel
    message: str


_LEVEL = (
    rf"\b(?:level|lvl|severity)=\"?(?i:({WORDS}))\b\"?|[\[<](?:\w+:)?(?i:({WORDS})) *[\]>]"
    rf"|(?<![\w/=-])({WORDS.upper()})(?![\w/=-])"
    rf"|(?:^|(?<=[\dZ\]:,][ \t]))(?i:({WORDS}))(?=:|\t|  )|^([FEWI])\d{{4}} "
    r"|(?:^|(?<=\d ))([FEWIDV])[/ ](?=[\w.-]+ *[:(])"
    r"|(?<=[\dZ] )([FEWID]) +[A-Z_-]+ +(?=\[)"  # MongoDB before 4.4
)
EXCEPTION = r"[a-z](?:Error|Exception)\b|\bException\b|\bpanic(?::|ked at)|Segmentation fault|Out of memory"
SERVER_FAULT = r"(?:HTTP/[\d.]+\\?\"? |\b(?i:status(?:_?code)?)\\?\"?[=:] ?\"?)5\d\d\b"
TROUBLE = r"\b(?i:error|exception|fatal|failed|failure|refused|denied|timed out|cannot|could not|unable to)\b"
# The start of a stack frame, in any language that `parse_errors` reads.
FRAME = (
    r"File \\?\"[^\"\n]+\", line \d+|\bat (?:async |new )?[\w$.<>/`\[\]+-]+ ?\([^\n]{0,200}|\bat \S+:\d+"
    r"|\.\w{1,5}:\d+(?::in |:\d| \+0x| in )"
    r"|\.php on line \d+|#\d+ \S+\(\d+\)|goroutine \d+ \[|Traceback \(most recent|\.\.\. \d+ (?:more|common frames)"
)
_PART_OF_A_TRACE = (
    r"(?:[\w.-]+ +\| )?[\W\d]*(?:(?:raise|throw new|except) [\w.]+(?:[(:]|$| as )"
    r"|at (?:async |new )?\S+(?: ?\(|:\d)|File \""
    r"|Traceback \(|During handling of the above|The above exception was)"
)
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_TIME = (
    rf"(?:\d{{4}}[-/.]\d\d[-/.]\d\d[T _-]|\d\d?[-/. ](?:\d\d?|{_MONTH})[-/. ]\d{{2,4}}[ :,]+"
    rf"|{_MONTH} +\d\d?,? (?:\d{{4}} )?|\d\d-\d\d |(?<=[FEWI])\d{{4}} )?"
    r"(?<![\d.])\d\d?:\d\d:\d\d(?:[.,]\d+)?(?: ?[AP]M\b)?(?:Z| ?[+-]\d\d:?\d\d\b| UTC)?"
)
_EPOCH = r"\"(?:time|ts|timestamp|__REALTIME_TIMESTAMP|timeUnixNano)\" ?: ?\"?(1\d{9})"
TIME_OF_DAY = rf"\d:\d\d:\d\d|{_EPOCH}"


@cache
def compiled(source: str) -> re.Pattern[str]:
    return re.compile(source)


def read_entry(line: str) -> LogEntry:
    line = printable(line).strip()
    if (record := _json_record(line)) is not None:
        return record
    if priority := compiled(r"<(\d{1,3})>(?:1 )?").match(line):
        return LogEntry(syslog_level(int(priority[1])), without_time(line[priority.end() :]))
    stated = compiled(_LEVEL).search(line, 0, PREFIX_CHARACTERS)
    if not stated:
        message = without_time(line)
        return LogEntry(_implied_level(message), message)
    level = LEVEL_OF.get(stated[stated.lastindex or 0].lower(), LogLevel.ROUTINE)
    rest = without_time(line[stated.end() :])
    message = compiled(r"^(?:[\s\]:|,-]+|\[[^\]]*\](?=.*\w{3})|\d+ ---|\d+#\d+: \*\d+){0,12}").sub("", rest)
    if compiled(_PART_OF_A_TRACE).match(message):
        return LogEntry(LogLevel.ROUTINE, message)
    if level == LogLevel.ROUTINE and compiled(rf"(?:{EXCEPTION}): |{SERVER_FAULT}").search(message):
        level = LogLevel.ERROR if compiled(SERVER_FAULT).search(message) else LogLevel.WARNING
    return LogEntry(level, message or line)


def without_time(line: str) -> str:
    time = compiled(_TIME).search(line, 0, 64)
    if not time or compiled(r"[a-z]{3} [a-z]{2}").search(line, 0, time.start()):  # the time is inside a sentence
        return line
    return line[time.end() :].lstrip(" \t]|:-") or line


def time_of(line: str) -> str | None:
    """The line's time as the log writes it. It is not parsed, since the zone and the date order are unknown."""
    if epoch := line.startswith("{") and compiled(_EPOCH).search(line):
        return f"{datetime.fromtimestamp(int(epoch[1]), UTC):%Y-%m-%dT%H:%M:%SZ}"
    time = compiled(_TIME).search(line, 0, len(line) if line.startswith("{") else PREFIX_CHARACTERS)
    return compiled(r"(?<=:\d\d)[.,]\d+").sub("", time[0]) if time else None


def excerpt(text: str, at: int, most: int) -> str:
    """At most `most` characters of the text, including position `at`. Redact the text first."""
    if len(text) <= most:
        return text
    start = 0 if at < most * 2 // 3 else min(at - most // 3, len(text) - most + 3)
    kept = ("..." if start else "") + text[start:]
    return shortened(kept, most, mark="...")


def template(message: str) -> tuple[str, ...]:
    """The message's words, with ids, numbers and addresses masked as `#`. An HTTP error status is kept."""
    masked = compiled(r"(?<![\w.-])(?![45]\d\d [A-Z])[\w.-]*[\d@][\w.@-]*|\?\S+").sub("#", message[:400])
    return tuple(masked.split())


def _implied_level(message: str) -> LogLevel:
    """The level of a line that states none, judged by its words."""
    if compiled(_PART_OF_A_TRACE).match(message):
        return LogLevel.ROUTINE
    if compiled(rf"{EXCEPTION}|{SERVER_FAULT}|\b(?:Error|[Ff]atal error)\b").search(message):
        return LogLevel.ERROR
    # Not within a name or a path, and not "0 failed" or "error=none".
    trouble_word = rf"(?<![/._-])(?<!\b0 )(?<!\bno ){TROUBLE}(?![/_-]|\.\w|\W+(?:null|nil|none|false|0)\b)|Warning\b"
    return LogLevel.WARNING if compiled(trouble_word).search(message) else LogLevel.ROUTINE


def _json_record(line: str) -> LogEntry | None:
    opening = compiled(r'\{ ?"').search(line, 0, PREFIX_CHARACTERS)
    if not opening or not line.endswith("}") or compiled(_LEVEL).search(line, 0, opening.start()):
        return None
    try:
        fields = fields_of(json.loads(line[opening.start() :]))
    except (ValueError, RecursionError):
        return None
    text = message_in(fields)
    if (level := level_in(fields)) is not None:
        return LogEntry(level, text or line)
    if compiled(SERVER_FAULT).search(line) or error_in(fields):
        return LogEntry(LogLevel.ERROR, text or line)
    return read_entry(text) if text else LogEntry(LogLevel.ROUTINE, line)  # Docker wraps plain lines in JSON
