"""Takes quote marks and log prefixes off each line, and separates the lines of interleaved processes."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import takewhile

from servers.common.text.traces.headline import typed
from servers.common.text.traces.lines import TraceLine

MOST_LEARNED = 4
LONGEST_LEARNED = 160

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_DATE = (
    r"\d{2,4}[-/.]\d\d(?:[-/.]\d{2,4})?"
    rf"|\d\d?[-/ ]{_MONTH}[-/ ]\d{{4}}"
    rf"|(?:[A-Z][a-z]{{2}}\ )?{_MONTH}\ +\d\d?(?:,\ \d{{4}})?"
)
_TIME = r"\d\d?:\d\d:\d\d(?:[.,:]\d+)?(?:\ ?(?:Z|UTC|GMT|[AP]M|[+-]\d\d:?\d\d))?"
_LEVEL = r"TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERROR|SEVERE|FATAL(?!\ EXC)|CRITICAL|ERR!?"
_QUOTE = re.compile(r"(?: {0,3}>(?: |(?=>)|$)?)++")
_PIECE = re.compile(
    rf"""[ \t]{{0,12}}+(?:
        (?:(?:{_DATE})[T _:]{{1,2}})?{_TIME}:?
        (?:\ [\w.-]+\ (?P<syslog>[\w./@-]+\[\d+\]): | \ std(?:out|err)\ [FP]
          | \ +(?P<logcat>\d+)\ +\d+\ [VDIWEF]\ [\w.-]+\ *:)?
      | (?:{_LEVEL})(?::|\ +-|\ +\|)?
      | (?P<container>[A-Za-z][\w.-]{{0,80}}+)\ +\|
      | (?P<process>[\w.-]{{1,40}}\[[\w.-]{{1,40}}\]):
      | [VDIWEF]/(?P<tag>[\w.]{{1,40}}\ *(?:\(\ *\d+\))?):
      | \[(?!cause\]|errors\]|stacktrace\]|previous\ exc|object\]|signal\ |Previous\ line)
        (?P<bracket>[^\[\]]{{1,100}})\]:?
    )(?:[ \t]|$)""",
    re.X,
)
_NOT_A_SOURCE = re.compile(rf"(?i){_TIME}|^ *(?:{_LEVEL}) *$")
_BORDER = re.compile(r"(\s*+)(?:[|\u2502](?: |$)|[-*\u2022] (?=\s*(?:at |File |from )))")
_R_ERROR = re.compile(r"Error(?<!\wError) in ")
# Text found only in traces. Whatever comes before it on several lines is taken for a prefix.
_ANCHOR = re.compile(
    r"(?<![\w\"'])(?:"
    r'(?:\+ )?(?:Exception Group )?Traceback \(most|File "[^"]+", line \d'
    r"|at (?:async |new )?[\w$.<>/`+]+ ?\(|at \S+:\d+:\d+$|(?<=\s)[^\s@]*+@\S+:\d+:\d+$"
    r"|(?:\d+: )?from \S+:\d+:in |#\d+ (?:\{main|\S+\(\d+\):)|goroutine \d+ \["
    r"|thread '[^']*' (?:\(\d+\) )?panicked|stack backtrace:"
    r"|Calls: |Backtrace:|Execution halted|\d+: \S+ \[\S+#\d+\]$)"
)


def without_prefixes(texts: Iterable[str]) -> list[TraceLine]:
    lines = [_line(text) for text in texts]
    for pattern in _learned(lines):
        for line in lines:
            if found := pattern.match(line.text):
                line.prefix += found[0]
                line.text, line.indent = _body(line.text[found.end() :])
    return lines


def _line(text: str) -> TraceLine:
    start = at = quote.end() if (quote := _QUOTE.match(text)) else 0
    sources = []
    while at - start < 300 and (piece := _PIECE.match(text, at)):
        at = piece.end()
        if piece.lastgroup and not _NOT_A_SOURCE.search(name := piece[piece.lastgroup]):
            sources.append(name)
    return TraceLine(*_body(text[at:]), text[start:at], " ".join(sources), len(text), text.endswith(" "))


def _body(text: str) -> tuple[str, int]:
    """The text without a box's border or a list's bullet, and its indentation."""
    if border := _BORDER.match(text):
        text = (border[1] + text[border.end() :]).rstrip().removesuffix("\u2502")
    body = text.lstrip()
    return body.rstrip(), len(text[: len(text) - len(body)].expandtabs(4))


def _learned(lines: list[TraceLine]) -> list[re.Pattern[str]]:
    """Patterns for prefixes of no known form that recur in these lines. Their numbers and ids may vary."""
    shapes: Counter[str] = Counter()
    for index, line in enumerate(lines):
        anchor = _ANCHOR.search(line.text, 0, 2 * LONGEST_LEARNED)
        before = line.text[: anchor.start()].rstrip() if anchor else _shared_start(lines, index)
        if before and len(before) <= LONGEST_LEARNED and not (typed(before) or before.endswith("panicked")):
            parts = re.findall(r"\w+|\s+|.", before)
            shapes["".join(map(_shape, parts)) + (r"(?:\s|$)" if before[-1].isalnum() else r"\s?")] += 1
    patterns = [re.compile(shape) for shape, _ in shapes.most_common(MOST_LEARNED)]
    return [pattern for pattern in patterns if sum(bool(pattern.match(line.text)) for line in lines) > 1]


def _shared_start(lines: list[TraceLine], at: int) -> str:
    """The words that a headline has in common with the lines around it."""
    text = lines[at].text[: 2 * LONGEST_LEARNED]
    error = typed(text) or _R_ERROR.search(text)
    if not error:
        return ""
    around = [line.text for line in lines[max(0, at - 1) : at + 2] if line.text]
    if len(around) < 2:
        return ""
    words = text[: error.start()].split()
    shapes = [re.sub(r"\d+", "0", each[:LONGEST_LEARNED]).split() for each in around]
    alike = takewhile(lambda column: len(set(column)) == 1, zip(*shapes, strict=False))
    shared = " ".join(words[: len(list(alike))])
    return "" if shared == "E" else shared  # pytest's own mark


def _shape(part: str) -> str:
    if part.isspace():
        return r"\s++"
    if part.isdigit():
        return r"\d++"
    return r"\w++" if re.search(rf"\d|^(?:{_LEVEL})$", part) else re.escape(part)


def by_source(lines: list[TraceLine]) -> list[list[TraceLine]]:
    """Splits interleaved output: one list for each process that printed a trace, and one for all other lines."""
    sources = {line.source for line in lines if line.source and _ANCHOR.match(line.text)}
    if not sources:
        return [lines]
    streams: dict[str, list[TraceLine]] = {}
    source = ""
    for index, line in enumerate(lines):
        if line.source in sources:
            if line.source not in streams and index and not source and typed(lines[index - 1].text):
                # The headline was logged another way than its frames.
                streams[line.source] = [streams[""].pop()] if line.indent and not lines[index - 1].source else []
            source = line.source
        elif line.prefix:  # a line with none is the wrapped end of the one before
            source = ""
        streams.setdefault(source, []).append(line)
    return list(streams.values())
