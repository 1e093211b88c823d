"""How logs state a level: in words, in letters, and on each logger's scale of numbers."""

from bisect import bisect_right
from collections.abc import Mapping
from enum import IntEnum
from typing import Any


class LogLevel(IntEnum):
    ROUTINE = 0
    WARNING = 1
    ERROR = 2
    FATAL = 3


_LEVELS = {
    LogLevel.FATAL: "fatal|ftl|critical|crit|panic|emerg|emergency|alert",
    LogLevel.ERROR: "error|err|erro|severe|fail|eror",
    LogLevel.WARNING: "warning|warn|wrn",
    LogLevel.ROUTINE: "info|inf|information|notice|debug|dbg|dbug|trace|verbose|fine",
}
# Only as a field's whole value: letters, rarer names, and the Event Viewer's translations.
_IN_FIELDS = {
    LogLevel.FATAL: "f|dpanic|kritisch|critique|crítico|critico|kritiek|重大",
    LogLevel.ERROR: "e|audit failure|fehler|erreur|errore|fout|エラー",
    LogLevel.WARNING: "w|warnung|avertissement|advertencia|aviso|avviso|waarschuwing|警告",
    LogLevel.ROUTINE: "i|d|v|informational|audit success"
    "|informationen|información|informações|informazioni|informatie|情報",
}
WORDS = "|".join(_LEVELS.values())
LEVEL_OF = {word: level for each in (_LEVELS, _IN_FIELDS) for level, words in each.items() for word in words.split("|")}

# Fields in lower case, with a dot for nesting. Those that only ever hold a level come first.
LEVEL_FIELDS = (
    *("level_name", "levelname", "leveldisplayname", "severitytext", "severity_text", "log.level", "level.name"),
    *("level", "severity", "loglevel", "log_level", "lvl", "@l", "severitynumber", "severity_number", "levelno"),
    *("priority", "syslog.severity", "error_severity", "severitylevel", "entrytype", "s", "status", "keywords"),
    *("ebene", "niveau", "nivel", "nível", "livello", "レベル"),
)

_KEY = r"\\?\"(?i:{})\\?\" ?: ?(?:\\?\")?"
_SYSLOG_KEY = _KEY.format("level|priority|(?:syslog.)?severity")
_SCALE_KEY = _KEY.format("level|levelno")
_AZURE_KEY = _KEY.format("severitylevel")
_OTEL_KEY = _KEY.format("severity_?number")
_FIELD_KEY = _KEY.format(
    "s|@l|lvl|(?:log.?)?level(?:_?name|displayname)?|(?:error_)?severity(?:_?text|level)?|entrytype|status|keywords"
)
_TROUBLE_WORDS = "|".join(words for each in (_LEVELS, _IN_FIELDS) for level, words in each.items() if level)
# For RE2: a level of warning or above that no word in the line gives away. A number ends the match.
TROUBLE_LEVEL = (
    rf"{_SYSLOG_KEY}[0-4]\b|{_SCALE_KEY}(?:[3-6]\d\d|[3-6]\d)\b|{_OTEL_KEY}(?:1[3-9]|2[0-4]|SEVERITY_NUMBER_[WEF])"
    rf"|{_AZURE_KEY}[2-4]\b|{_FIELD_KEY}(?i:{_TROUBLE_WORDS})\d?\\?\"|(?m:^)<\d{{1,3}}>"
    r"|(?:=\"?|[\[<])(?i:err|erro|eror|fail|ftl|wrn)\b|\b(?:EROR|FAIL)\b"
)
# For RE2: any level that is understood.
ANY_LEVEL = (
    rf"{_KEY.format('priority')}[0-7]\b|short_message.*{_SYSLOG_KEY}[0-7]\b|{_SYSLOG_KEY}[0-7]\b.*short_message"
    rf"|{_AZURE_KEY}[0-4]\b|{_SYSLOG_KEY}[0-5]\b.*ProviderName|{_SCALE_KEY}(?:[1-6]0|[1-6][05]0)\b|{_OTEL_KEY}(?:[1-9]|1\d|2[0-4])\b"
    rf"|{_FIELD_KEY}(?i:{'|'.join(LEVEL_OF)})\d?\\?\""
    rf"|\b(?:{WORDS.upper()})\b|(?:[\[<:]|\b(?:level|lvl|severity)=\"?)(?i:{WORDS})(?: *[\]>]|[\" ])"
    rf"|(?:(?m:^)|\d )(?:(?i:{WORDS})[:\t]|[FEWIDV](?:\d{{4}} |[/ ]))|(?m:^)<\d{{1,3}}>"
)


def level_in(fields: Mapping[str, Any]) -> LogLevel | None:
    """The level that a record states, if it is understood. A name is trusted before a number."""
    stated = [(name, str(fields[name]).strip().lower().removesuffix(".0")) for name in LEVEL_FIELDS if name in fields]
    named = (LEVEL_OF.get(value.removeprefix("severity_number_").rstrip("12345")) for _, value in stated)
    numbered = (_numbered(name, int(value), fields) for name, value in stated if value.isdecimal() and len(value) <= 3)
    return next((level for levels in (named, numbered) for level in levels if level is not None), None)


def syslog_level(priority: int) -> LogLevel:
    """The facility, in the higher bits, is ignored."""
    return LogLevel(max(0, min(LogLevel.FATAL, 5 - priority % 8)))


def _numbered(field: str, number: int, fields: Mapping[str, Any]) -> LogLevel | None:
    if field == "level" and "providername" in fields:  # Windows events
        return {1: LogLevel.FATAL, 2: LogLevel.ERROR, 3: LogLevel.WARNING}.get(number, LogLevel.ROUTINE)
    if field in ("severitynumber", "severity_number"):  # OpenTelemetry
        thresholds = (13, 17, 21)
    elif field == "severitylevel":  # Application Insights
        thresholds = (2, 3, 4)
    elif field == "levelno":  # Python
        thresholds = (30, 40, 50)
    elif number <= 7 and field in ("level", "priority", "severity", "syslog.severity"):  # GELF and journald
        return syslog_level(number)
    elif field == "level" and number >= 100:  # Monolog
        thresholds = (300, 400, 500)
    elif field in ("level", "lvl", "severity") and 10 <= number <= 60:  # pino and bunyan
        thresholds = (40, 50, 60)
    else:
        return None
    return LogLevel(bisect_right(thresholds, number))
