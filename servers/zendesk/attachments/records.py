"""Reads the level and the message of one structured record, whichever logger wrote it."""

from collections import deque
from collections.abc import Mapping
from typing import Any

DEEPEST_FIELD = 4
MOST_FIELDS = 200

# In lower case, with a dot for nesting.
MESSAGE_FIELDS = (
    *("message", "msg", "@m", "@mt", "event", "log", "textpayload", "short_message", "renderedmessage"),
    *("body", "body.stringvalue", "body.string_value", "content", "meldung", "mensaje"),
)
_ERROR_FIELDS = ("error", "err", "exception", "errmsg")
# Exports and loggers put a record's own fields under these.
_WRAPPERS = ("jsonpayload", "fields", "_source", "record", "attributes", "content", "attr", "context", "message")


def fields_of(record: Mapping[str, Any]) -> dict[str, Any]:
    """The values that are not empty, by their dotted names. A wrapper's fields count as the record's own."""
    fields: dict[str, Any] = {}
    pending = deque([("", record, 1)])
    while pending:
        prefix, values, depth = pending.popleft()
        for key, value in values.items():
            name = prefix + key[:100].lower()
            if isinstance(value, dict):
                if depth < DEEPEST_FIELD and len(fields) < MOST_FIELDS:
                    pending.append(("" if name in _WRAPPERS else f"{name}.", value, depth + 1))
            elif value is not None and value != "":
                fields.setdefault(name, value)
    return fields


def message_in(fields: Mapping[str, Any]) -> str:
    """The first line of the record's message, and of its error."""
    parts = (_text(fields, MESSAGE_FIELDS), error_in(fields))
    return ": ".join(filter(None, dict.fromkeys(part.strip().partition("\n")[0] for part in parts)))


def error_in(fields: Mapping[str, Any]) -> str:
    for name in _ERROR_FIELDS:
        kind = _text(fields, tuple(f"{name}.{part}" for part in ("type", "name", "class", "kind", "codename")))
        message = _text(fields, (name, f"{name}.message", f"{name}.errmsg"))
        if kind or message:
            return ": ".join(filter(None, (kind, message)))
    return ""


def _text(fields: Mapping[str, Any], names: tuple[str, ...]) -> str:
    return next((fields[name] for name in names if isinstance(fields.get(name), str)), "")
