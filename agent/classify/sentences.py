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
# These two start with a character and look behind only from there, which is several times faster.
_SENTENCE_END = re.compile(
    r"""([.!?。\uff01\uff1f]) (?: (?<![.!?]) | (?: (?<=[^\W\d]{2}.) | (?<=[\d)\]".!?].) ) \s+ )""", re.VERBOSE
)
_WRAPPED = re.compile(r"\n(?=[a-zà-ÿ])(?<=[^\n]{50}[\w,]\n)")  # a mail client's line break inside a sentence


def sentences_of(text: str) -> list[str]:
    lines = _NOT_PROSE.sub("\n", text[:TEXT_READ]).splitlines()
    prose = _WRAPPED.sub(" ", "\n".join(line.rstrip() for line in lines if not _is_machine_output(line)))
    sentences = _SENTENCE_END.sub("\\1\n", prose).split("\n")
    return [each.strip() for each in sentences if any(map(str.isalpha, each))]


def _is_machine_output(line: str) -> bool:
    looks_so = _MACHINE_LINE.match(line) or len(_CODE_MARKS.findall(line)) > 3 + len(line) // 8
    # A customer's paragraph may begin with an error's name or a time, and then runs on in whole sentences.
    return bool(looks_so) and len(_SENTENCE_END.findall(line)) < 2
