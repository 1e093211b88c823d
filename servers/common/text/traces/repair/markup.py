"""Removes colours, string escapes, HTML and Markdown."""

import html
import json
import re
from collections.abc import Iterator

from servers.common.text.strings import encodable

MOST_ESCAPINGS = 3

# ESC is often shown as something else, or dropped.
_COLOUR = re.compile(
    r"(?:\x1b|\\(?:u001[bB]|x1[bB]|033|e)|\^\[|\#033|[\u2190\u241b\ufffd])\[[\d;?]{0,30}[A-Za-z]|\[\d{1,3}(?:;\d{1,3}){0,9}m(?!\w?\])"
)
_LOOK_ALIKES = {
    "\r\n": "\n",
    "\r": "\n",
    "^M\n": "\n",
    "^M": "\n",
    "\xa0": " ",
    "\ufeff": "",
    "\u200b": "",
    "#012": "\n",
    "#011": "\t",
}
_CURLY_PATH = re.compile(r"File [\u201c\u201d]([^\u201d\n]{1,500})\u201d")
_HTML_BREAK = re.compile(r"<br ?/?>\n?|</(?:p|div|li)>")
_HTML_TAG = re.compile(r"</?(?:pre|code|p|div|b|span|li|details|summary)(?: [^<>\n]{0,200})?>")
_ENTITY = re.compile(r"&(?:quot|lt|gt|amp|nbsp|apos|#\d{2,4}|#x[0-9a-fA-F]{2,4});")
_FENCE = re.compile(r"```(?:[a-z+#-]{1,16}(?= *$))?|\{(?:code|noformat|quote)(?::[^{}\n]{0,80})?\}", re.M)

# A written \n, before something that only a trace has. The \n of C:\new is not a line break.
_ESCAPED_BREAK = re.compile(
    r"\\n(?:\\+[rnt]|\s){0,40}+(?:at |File |from |#\d|Stack trace|Traceback|goroutine |Caused by|stack backtrace"
    r"|note: |Calls:|Backtrace:|\[stacktrace|\d+: |[\u2502|] |E   |! |Execution halted|-+> |[\"'](?:\W|$)|$)"
    r"|\\n(?:  |\\+(?:t|u001[bB]|x1[bB]|u25))"
    r"|(?:\.rs:\d+:\d+:|:in .{1,80}'|:\d+:\d+)\\+[rn]"
)
_STRING = re.compile(r'"((?:[^"\\]|\\.)*+)"?(\s*:)?')  # a record that was cut short lacks its last quote
_LITERAL = re.compile(r"""(?<!File )(?<![\w\\])"(?:[^"\\]|\\.)*+"|(?:(?<=[=(b])|(?<=: )|^)'(?:[^'\\]|\\.)*+'(?!\w)""")
_JSON_LINE = re.compile(
    r'\{\s*"[^"\\]{1,80}"\s*:|^[\s>]*(?:"[\w.@-]{1,80}"\s*:\s*)?\[?"(?:[^"\\]|\\.)*+"(?:,\s*"|\]?,?\s*$)'
)
_TEXT_KEY = re.compile(r"(?i)log|msg|line|text|payload|message|stack|trace|exc|err|output")
_ESCAPE = re.compile(r"""\\(?:u([0-9a-fA-F]{4})|([nrt"'\\/]))""")
_ESCAPED = {"n": "\n", "r": "", "t": "\t"}
_RAW_WINDOWS_PATH = re.compile(r"""(\b[A-Za-z]:\\(?!\\)[^:"'(\n]{0,260}?\.\w{1,4}(?=[:"'(]))""")

_WRAPPED_IN_MARKS = re.compile(r"([\s>]*+)(`|\*\*?(?=\w)|\|(?=\w)|(?:\{\{ ?)++)(.*?)(?:\2|(?:\}\})++)\s*+")
_LINK = re.compile(r"\[([^\[\]]{1,300})\]\(https?://[^\s()]{1,300}\)")  # Colab makes one of every path
_BOLD_TYPE = re.compile(r"\*\*([\w.]{1,200}:?)\*\*")
_MARKDOWN_ESCAPE = re.compile(r"\\([\\_*<>\[\]()#`.!|~+-])")


def plain_lines(text: str) -> Iterator[str]:
    for old, new in _LOOK_ALIKES.items():
        text = text.replace(old, new)
    text = _CURLY_PATH.sub(r'File "\1"', _COLOUR.sub("", text) if "\x1b" in text else text)
    text = _FENCE.sub("\n", _HTML_TAG.sub("", _HTML_BREAK.sub("\n", text)))
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]).replace("\xa0", " "), text)
    for line in text.split("\n"):
        for unescaped in _unescaped(line, MOST_ESCAPINGS) if "\\" in line or '"' in line else (line,):
            yield _without_markdown(_COLOUR.sub("", unescaped) if "[" in unescaped else unescaped)


def _unescaped(line: str, depth: int) -> list[str]:
    if not depth:
        return [line]
    if '"[object] (' in line and not _ESCAPED_BREAK.search(line):  # Laravel: a JSON string left open across lines
        return [line.replace("\\\\", "\\")]
    if (start := _JSON_LINE.search(line)) and not re.search(r"Error\b|Exception\b", line[: start.start()]):
        texts = list(_json_texts(line[start.start() :]))
    elif escaped := _ESCAPED_BREAK.search(line):
        # Unescape only the string literal that holds the trace, if one can be found.
        string = next((each for each in _LITERAL.finditer(line) if each.end() > escaped.start()), None)
        if string and string.start() < escaped.start() and "\\n" not in line[: string.start()]:
            texts = [line[: string.start()], _unescape(string[0][1:-1]), line[string.end() :]]
        else:
            texts = [_unescape(line)]
    else:
        return [line]
    parts = (part for text in texts for part in text.removesuffix("\n").split("\n"))
    return [each for part in parts for each in _unescaped(part, depth - 1)]


def _json_texts(line: str) -> Iterator[str]:
    """The values that may be part of a trace. A container's log has one record for each line."""
    key = None
    for string in _STRING.finditer(line):
        if string[2]:
            key = string[1]
        elif not key or _TEXT_KEY.search(key) or "\\n" in string[1] or "Error: " in string[1]:
            try:
                yield encodable(json.loads(f'"{string[1]}"', strict=False)).replace("\r", "")
            except ValueError:
                yield _unescape(string[1])


def _unescape(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        if escape[1]:
            return encodable(chr(int(escape[1], 16)))
        return _ESCAPED.get(escape[2], escape[2])

    # Some loggers write \n for a line break and leave other backslashes alone.
    parts = _RAW_WINDOWS_PATH.split(text)
    return "".join(part if index % 2 else _ESCAPE.sub(character, part) for index, part in enumerate(parts))


def _without_markdown(line: str) -> str:
    if "](" in line:
        line = _LINK.sub(r"\1", line)
    if "`" in line or "*" in line or "{{" in line or "|" in line:
        if marked := _WRAPPED_IN_MARKS.fullmatch(line):
            line = marked[1] + marked[3]
        # **init**.py is what a Markdown editor makes of __init__.py.
        line = _BOLD_TYPE.sub(
            lambda bold: f"__{bold[1]}__" if bold[1].isalpha() and bold[1].islower() else bold[1], line
        )
    if (
        "\\" in line
        and "\\" not in _MARKDOWN_ESCAPE.sub("", line.replace("\\\\", ""))
        and re.search(r"\\[_*<>\[]", line)
    ):
        return _MARKDOWN_ESCAPE.sub(r"\1", line)
    return line.replace("\\<", "<").replace("\\>", ">")  # which no Windows path holds
