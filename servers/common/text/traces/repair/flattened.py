"""Splits a trace whose line breaks were lost, as a web form or a chat loses them."""

import re
from dataclasses import replace

from servers.common.text.traces.lines import LONGEST_LINE, TraceLine

_MAY_BE_SEVERAL = re.compile(
    r'File "|call last|\s(?:at|bei|--->|#\d+|\d+[:.]|E) |:in |goroutine |backtrace|Calls: |halted|, line '
)
_CALL = r"(?:at|bei) (?:async |new )?[\w$.<>/`+@\[\],-]++(?: \[as \w+\])? ?\("
_LINK = "During handling of|The above exception"

# For each family: what shows that a line holds several, and the spaces that were line breaks.
_FAMILIES = (
    (  # IPython
        r"call last\).{0,300}?\s-+> ?\d",
        rf"\s(?=File \S+:\d|Cell In|-+> ?\d|(?<!File )[/~<]\S+ in [\w<]"
        rf"|[\w.]*[A-Z]\w*+(?::\s(?!\d|-+>)|\sTraceback \()|{_LINK})"
        r"|(?<=call last\))|(?<=[\w>)])\s(?=\d+ )",
    ),
    (  # Ruby
        r"[^\s\d]:?\s(?:\d+: )?from \S{1,300}:\d+:in |:in [`'][^']{0,200}' +\S+:\d+:in ",
        r"(?<!\d:)(?<!from)\s(?=(?:\d+: )?(?:from )?\S+:\d+:in )",
    ),
    (  # Python
        r'.File "[^"]{1,500}", line \d|\(most recent call last\):? ?[^\s:\u2500]',
        rf'\s(?:\| )?(?=File "|\+-|{_LINK}|(?<!Group )Traceback \()|(?<=call last\):)|(?<=call last\))(?!:)',
    ),
    (  # pytest
        r"\sE [\w.]+(?:Error|Exception)?[: ].{0,2000}?(?:\.py:\d+: |===)",
        rf"\s(?=E |def |\S+\.py:\d+: |===|___|FAILED |{_LINK})|(?<=___)\s",
    ),
    (  # the JVM, JavaScript and .NET
        rf"\s{_CALL}[^()]{{0,300}}(?::\d+|Native Method|Unknown Source)\)"
        r"|\s(?:at|bei) [A-Z][\w`]*+\.[\w.`<>+\[\],]++\(| ---> ",
        rf"\s(?={_CALL}|at \S+:\d+:\d+|at (?:[a-z]\w*+\.){{2}}|Caused by: |Suppressed: |\[?cause\]?: |---> |--- End "
        r"|\.\.\. \d+ (?:more|common|lines))|(?<=\) \{)\s",
    ),
    (r"\.js, line \d+\) \S", r"\s(?=[\w$.]+ \(\S+, line \d)"),  # Safari
    (  # PHP
        r"\s#\d+ (?:\{main|\[internal|[^#]{1,300}?\(\d+\): )",
        r"\s(?=#\d+ (?:\{main|\[internal|[^#\s(][^#]{0,300}?\(\d+\): )"
        r"|Stack trace:|thrown in |Next [\w\\]+:|\[stacktrace\]|\[previous exception\])",
    ),
    (  # Go
        r"goroutine \d+ \[[^\]]{0,100}\]:\s+\S",
        r"\s(?=goroutine \d|\[signal |created by |\S+\.go:\d)|(?<=\]:)\s|(?<=[\da-f])\s(?=[\w./-]++\()",
    ),
    (  # Rust
        r"\s(?:stack backtrace:|note: run with `RUST)",
        r"\s(?=stack backtrace:|note: |\d+: +[\w<]|(?<!panicked )at \S+:\d+:\d+)",
    ),
    (  # R
        r"^(?:Warning: )?Error\b.*\s(?:Calls: |Execution halted|Backtrace:|\d+: \S+ \[)",
        r"\s(?=Calls: |Execution halted|In addition: |Caused by error|Backtrace:|\d+[:.] )",
    ),
)


def restore_breaks(lines: list[TraceLine]) -> list[TraceLine]:
    restored = []
    for line in lines:
        texts = _split(line.text) if _MAY_BE_SEVERAL.search(line.text) else [line.text]
        if len(texts) == 1 and len(line.text) <= LONGEST_LINE:
            restored.append(line)
        else:
            restored += [replace(line, text=_cut(text.strip())) for text in texts]
    return restored


def _split(text: str) -> list[str]:
    for sign, breaks in _FAMILIES:
        if re.search(sign, text):
            return [part for part in re.split(breaks, text) if part.strip()]
    return [text]


def _cut(text: str) -> str:
    """Cuts at a space, because redaction would not recognise half of a secret."""
    return text if len(text) <= LONGEST_LINE else text[:LONGEST_LINE].rpartition(" ")[0]
