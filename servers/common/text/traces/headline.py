"""The line that names an error, "Type: message", alone or inside a sentence."""

import re

from servers.common.text.schema import ParsedError

_NAME = r"[A-Za-z_$][\w$]*+(?:(?:\.|::|\\|\.<locals>\.)[A-Za-z_$][\w$]*+)*+"
_CODE = r"(?: ?\[[\w .-]{1,60}\]| \((?:0x[0-9A-Fa-f]+|\d+)\)|\([\w.$]+\))?"  # Node's, .NET's, or Hadoop's wrapped type
_TYPED = re.compile(rf"(?<![\w$.\\/])({_NAME})(?:(?<=Error)|(?<=Exception)|(?<=Throwable)){_CODE}(?::(?:\s+|$)|$)")
_LEAD = r'Exception in thread ".*?" |Uncaught (?:\(in promise\) )?|Unhandled [Ee]xception[.:] |Fatal Exception: '
_ANY = re.compile(rf"(?:{_LEAD})?({_NAME}){_CODE}(?::\s+(.*)|:?)")
_RAILS = re.compile(r"([A-Z]\w*+(?:::[A-Z]\w*+)*+) \((.*)\):")
_CODE_NOT_ERROR = re.compile(
    r"(?:\b(?:except|catch|class|raises?|rescue|case|throws|extends|new|is|as|def)|->|[=,])\s+$"
)
_LABELS = frozenset(
    """Note Warning Info Debug Hint Log Logs Output Result Stack Stacktrace Trace Traceback Backtrace Details Message
    Expected Actual Thanks Hi Hello Regards Version Reason Cause Example Code Steps Description Response Request Status
    Environment Killed Aborted None True False Before After Date Time File java.lang.Thread.State""".split()  # noqa: SIM905
)
_CLOSERS = {'"': '"', "`": "`", "'": "'", "\u201c": "\u201d", "\u2018": "\u2019", "(": ")", "[": "]", "*": "*"}


def typed(text: str) -> re.Match[str] | None:
    """Finds a name that ends in Error, Exception or Throwable, at the line's end or before a colon."""
    if "Error" not in text and "Exception" not in text and "Throwable" not in text:
        return None
    # In "Fatal Exception: java.lang.X: ..." and "Error: TypeError: ..." the first name is only a label.
    first = None
    for found in _TYPED.finditer(text):
        if first and found.start() != first.end():
            break
        if found[1] not in ("Error", "Exception"):
            if _last_part(found[1])[0].islower():
                continue  # onError, console.logError
            return found
        first = found
    return first


def above_frames(text: str, *, adjacent: bool) -> ParsedError | None:
    """Reads the line above a trace's frames. If `adjacent` to them, the type need not be named like an error."""
    if (rails := _RAILS.fullmatch(text)) and rails[1] not in _LABELS:
        return ParsedError(type=rails[1], message=rails[2])
    found = typed(text)
    bare_label = found and found[1] in ("Error", "Exception") and found.start() > 0
    if adjacent and (not found or bare_label or found.start() > 0) and (error := any_name(text)):
        qualified = not (error.type or "").isidentifier()
        if not found or qualified or (bare_label and found.start() > text.find(error.type or "")):
            return error
    return ParsedError(type=found[1], message=text[found.end() :]) if found else None


def any_name(text: str) -> ParsedError | None:
    """Reads a line of the form "Name: message" or "Name", where Name is spelt like a class."""
    found = _ANY.fullmatch(text)
    if not found or found[1] in _LABELS:
        return None
    last = _last_part(found[1])
    if last == found[1] or "::" in found[1]:
        is_class = last.lstrip("_")[:1].isupper() and (not last.isupper() or "::" in found[1])
    else:  # socket.timeout has a message, which a line of code or a file's name has not
        is_class = last[0].isupper() or (bool(found[2]) and last.endswith(("error", "timeout")))
    return ParsedError(type=found[1], message=found[2] or "") if is_class else None


def in_prose(text: str) -> ParsedError | None:
    """Reads an error that is quoted in a sentence, with no frames. Quotes or the sentence's end limit its message."""
    found = typed(text)
    if not found:
        return None
    before, message = text[: found.start()], text[found.end() :]
    if _CODE_NOT_ERROR.search(before[-20:]) and not before.endswith((" is ", " as ", ", ", " raises ")):
        return None
    opener = before[-1:] if before[-1:] in _CLOSERS else ""
    if found[1] in ("Error", "Exception") and not (message and (opener or before in ("", "Uncaught "))):
        return None
    if not message and not ("." in found[1] and text[-1] != ":" if before else text == found[1]):
        return None
    if opener:
        message = _up_to_closer(message, opener)
    elif before and found[1] == "KeyError" and (key := re.match(r"""'[^']*'|"[^"]*"|\d+\b""", message)):
        message = key[0]
    elif before[-2:-1].islower():
        message = re.split(r"(?<=[\w'\")])\. +(?=[A-Z])", message, maxsplit=1)[0]
    if message.count("`") == 1:  # the end of a code span that began lines ago
        message = message.removesuffix("`")
    return ParsedError(type=found[1], message=message.strip())


def _up_to_closer(message: str, opener: str) -> str:
    """Quotes and brackets of the same kind may open and close inside the message."""
    closer, depth = _CLOSERS[opener], 1
    for mark in re.finditer(f"[{re.escape(opener + closer)}]", message):
        at = mark.start()
        opens = mark[0] == opener and (opener != closer or message[at - 1 : at] in ("", " ", "(", "["))
        if opener == "'" and message[at - 1 : at].isalpha() and message[at + 1 : at + 2].isalpha():
            continue  # an apostrophe
        if not (depth := depth + (1 if opens else -1)):
            return message[:at]
    return message


def _last_part(name: str) -> str:
    return name.replace("\\", ".").replace(":", ".").rpartition(".")[2]
