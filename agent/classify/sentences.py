"""A comment's prose, as sentences. Code, traces, logs and a form's own prompts are not the writer's wording."""

import re

TEXT_READ = 20_000  # characters of one comment; a page of a ticket holds fewer

_NOT_PROSE = re.compile(r"```.*?```|<!--.*?-->|^(?:#{2,6} |[-*] \[[ xX]\])[^\n]*", re.DOTALL | re.MULTILINE)
_MACHINE_LINE = re.compile(
    r"""\s*(?:
        at\ \S+(?:\ ?\(|:\d) | File\ " | Traceback\ \( | goroutine\ \d | \#\d+\s+\S*[/(x] | from\ \S+:\d+   # a trace
        | \[?(?:\d{4}-\d\d-\d\d[ T])?\d\d:\d\d:\d\d | \[?(?:TRACE|DEBUG|INFO|WARN|ERROR|FATAL)\b[\]\ ]      # a log
        | [\w.$]+(?:Error|Exception): | \S+$(?<=[/\\\w]{30})
    )""",
    re.VERBOSE,
)
_CODE_MARKS = re.compile(r"[{}<>=_\\|;/]")
_SENTENCE_END = re.compile(
    r"(?<=[^\W\d][^\W\d][.!?])\s+|(?<=[\d)\]\"][.!?])\s+|(?<=[.!?][.!?])\s+|(?<=[。\uff01\uff1f])|\n"
)
_WRAPPED = re.compile(r"(?<=[^\n]{50}[\w,])\n(?=[a-zà-ÿ])")  # a mail client's line break inside a sentence


def sentences_of(text: str) -> list[str]:
    lines = _NOT_PROSE.sub("\n", text[:TEXT_READ]).splitlines()
    prose = _WRAPPED.sub(" ", "\n".join(line.rstrip() for line in lines if not _is_machine_output(line)))
    return [each.strip() for each in _SENTENCE_END.split(prose) if any(map(str.isalpha, each))]


def _is_machine_output(line: str) -> bool:
    # A customer's paragraph may begin with an error's name or a time, and then runs on in whole sentences.
    if len(_SENTENCE_END.findall(line)) >= 2:
        return False
    return bool(_MACHINE_LINE.match(line)) or len(_CODE_MARKS.findall(line)) > 3 + len(line) // 8
