"""Drops what an email thread repeats: quoted history, signatures and disclaimers.

When in doubt, text stays. A quoted paragraph goes only if an earlier comment has all of it, so inline replies,
forwards, logs and `>>>` sessions survive; a signature goes only if each of its lines looks like one.
"""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

WORDS_IN_A_RUN = 4  # a rewrapped or shortened quote is recognised by its runs of consecutive words
LONGEST_SIGNATURE_LINES = 10
LONGEST_SIGNATURE_LINE = 100

_QUOTE_MARKS = re.compile(r"(?:[ \t]{0,3}>)+ ?")
_WORD = re.compile(r"\w+")
_ATTRIBUTION = re.compile(
    r"(?:On|Am|Le|El|Il|Em|Op|Den|Dne|W dniu) .{5,200}"
    r"(?:wrote|schrieb|a écrit|escribió|ha scritto|escreveu|schreef|skrev|napsal|napisał|pisze)[^:]{0,100}: ?"
    r"|-{2,} ?(?:Original Message|Ursprüngliche Nachricht|Message d'origine|Mensaje original) ?-{2,}"
    r"|\d{4}[-/年].{5,100}(?:<\S{1,100}>|写道):",
    re.I,
)
_HEADER = re.compile(
    r"\*?(?:From|Sent|Date|To|Cc|Subject|Importance|Von|Gesendet|An|Betreff|De|Envoyé|À|Objet|Enviado|Para|Asunto) ?:"
    r"|[-_]{8,}$"
)
_BOILERPLATE = re.compile(
    r"##- .{1,100} -##|Sent from my \w+(?: \w+)?\.?|(?:Get|Sent from) (?:Outlook|Mail) for \w+(?: [(<]\S+)?"
)
_SIGN_OFF = re.compile(
    r"--|(?:(?:best|kind|warm|with|many) ){0,2}(?:regards|wishes|thanks)[,.!]?|(?:best|cheers|sincerely)[,.!]?"
    r"|thank you[,.!]?|(?:mit freundlichen grüßen|viele grüße|cordialement|saludos|atenciosamente),?",
    re.I,
)
_CONTACT = re.compile(r"[\w.+-]{1,64}@[\w.-]+|(?:https?://|www\.)[\w.-]+/?(?![\w/])|\+?\(?\d[\d ()-]{6,20}\d")
_CONTENT = re.compile(
    r"[?!={}\[\]\"`$;\\]|\d\.\d|\w\(|\w/\w|_|^\s|[A-Z]-\w*\d|:.*\w"
    r"|\b(?:p\.?s|urgent|version|still|down|broken|help|not|http)\b|error|exception|fail|crash",
    re.I,
)
_CONTACT_LABEL = re.compile(
    r"\b(?:[tmepfw]|tel|phone|mobile|cell|office|direct|fax|e-?mail|web(?:site)?)\.? ?:|\((?:s?he|they)/\w+\)", re.I
)
_REFERENCE = re.compile(r"\b(?:order|account|invoice|ticket|case|id|ref|code)\W{1,3}\d", re.I)
_SMALL_WORDS_OF_NAMES = frozenset(("of", "and", "at", "for", "the", "de", "la", "van", "von", "der"))
_DISCLAIMER_START = re.compile(
    r"\W{0,5}(?:confidential|disclaimer|(?:important |legal )?notice|privileged|this (?:e-?mail|message|communication|"
    r"transmission)|the (?:information|contents?) (?:contained |transmitted )?(?:in|of) this|diese e-?mail)",
    re.I,
)
_LEGAL_CUES = (
    *("confidential", "privileged", "intended only", "intended solely", "intended recipient", "named recipient"),
    *("addressee", "in error", "by mistake", "notify the sender", "prohibited", "unauthori", "dissemination"),
    *("vertrauliche", "irrtümlich", "nicht gestattet", "adressat"),
)
_LEGAL_CLOSINGS = (*_LEGAL_CUES, "delete", "destroy", "virus", "liab", "opinions", "thank you")


# A lead-in is "On Monday, Sam wrote:", or a block of mail headers.
_BlockKind = Literal["own", "code", "quoted", "lead-in"]


@dataclass
class _EmailBlock:
    kind: _BlockKind
    depth: int
    after_blank: bool
    lines: list[str]
    bare: list[str]  # the same, without quote marks
    keep: bool = True


class QuoteTrimmer:
    """Call it with each comment of one thread, oldest first. It remembers what the earlier ones said."""

    def __init__(self) -> None:
        self._paragraphs: set[str] = set()
        self._word_runs: set[int] = set()
        self._not_in_paragraphs: list[_EmailBlock] = []  # most threads quote nothing
        self._not_in_runs: list[list[_EmailBlock]] = []  # by comment; most quotes are exact copies

    def __call__(self, text: str, author: str = "") -> str:
        blocks = _blocks(text)
        for block in blocks:
            if block.kind == "quoted":
                block.keep = not self._was_seen("\n".join(block.bare))
        said = [block for block in blocks if block.keep]
        self._not_in_paragraphs += said
        self._not_in_runs.append(said)
        _keep_questions(blocks)
        following = None
        for block in reversed(blocks):
            if block.kind == "lead-in":
                block.keep = following is None or following.keep
            following = block
        for index, block in enumerate(blocks):
            if block.keep and block.kind in ("own", "quoted"):
                end = _disclaimer_start(block.bare)
                if block.kind == "own":
                    end = _signature_start(block.bare[:end], author, is_first_block=index == 0)
                del block.lines[end:]
        kept = ("\n" * block.after_blank + "\n".join(block.lines) for block in blocks if block.keep and block.lines)
        return "\n".join(kept).strip("\n")

    def _was_seen(self, paragraph: str) -> bool:
        while self._not_in_paragraphs:
            self._paragraphs.add(_without_spaces("".join(self._not_in_paragraphs.pop().bare)))
        if _without_spaces(paragraph) in self._paragraphs:
            return True
        while self._not_in_runs:
            comment = "\n".join(line for block in self._not_in_runs.pop() for line in block.bare)
            self._word_runs.update(_word_runs(comment))
        runs = _word_runs(paragraph)
        return bool(runs) and self._word_runs.issuperset(runs)


def _without_spaces(text: str) -> str:
    return "".join(text.split())


def _word_runs(text: str) -> list[int]:
    words = _WORD.findall(text)
    return list(map(hash, zip(*(words[start:] for start in range(WORDS_IN_A_RUN)), strict=False)))


def _blocks(text: str) -> list[_EmailBlock]:
    lines = [line.rstrip() for line in text.split("\n")]
    split = [_without_marks(line) if ">" in line else (0, line) for line in lines]
    blocks: list[_EmailBlock] = []
    after_blank = fenced = False
    unmarked_history = False  # Outlook quotes without marks: all that follows its headers is history
    lead_in_ends = 0
    for index, line in enumerate(lines):
        depth, bare = split[index]
        if line.startswith("```"):
            fenced = not fenced
        kind: _BlockKind
        if fenced:
            kind, depth, bare = "code", 0, line
        elif not bare or _BOILERPLATE.fullmatch(bare):
            after_blank = True
            continue
        elif index < lead_in_ends:
            kind = "lead-in"
        elif length := _lead_in_length(split, index):
            kind, lead_in_ends = "lead-in", index + length
            upcoming = next((each for each, words in split[lead_in_ends : lead_in_ends + 5] if words), 0)
            unmarked_history = unmarked_history or upcoming == 0
        else:
            kind = "quoted" if depth or unmarked_history else "own"
        if after_blank or not blocks or blocks[-1].kind != kind or blocks[-1].depth != depth:
            blocks.append(_EmailBlock(kind, depth, after_blank, [line], [bare]))
        else:
            blocks[-1].lines.append(line)
            blocks[-1].bare.append(bare)
        after_blank = False
    return blocks


def _without_marks(line: str) -> tuple[int, str]:
    """The line's quote depth, and its text without the `>` marks."""
    marks = None if line.startswith(">>> ") else _QUOTE_MARKS.match(line)
    return (marks[0].count(">"), line[marks.end() :]) if marks else (0, line)


def _lead_in_length(lines: list[tuple[int, str]], start: int) -> int:
    """How many lines from `start` introduce a quote, as "On Monday, Sam wrote:" or mail headers do. May be zero."""
    first = lines[start][1]
    if first.endswith((":", "-")) and _ATTRIBUTION.fullmatch(first):
        return 1
    if first.startswith("On ") and start + 1 < len(lines) and _ATTRIBUTION.fullmatch(f"{first} {lines[start + 1][1]}"):
        return 2
    headers = 0
    while start + headers < len(lines) and _HEADER.match(lines[start + headers][1]):
        headers += 1
    return headers if headers >= 3 else 0


def _keep_questions(blocks: list[_EmailBlock]) -> None:
    """An inline answer such as "4.2.1" means nothing without the quoted question above it."""
    for quote, answer in pairwise(blocks):
        is_question = quote.kind == "quoted" and not quote.keep and quote.depth == 1 and len(quote.lines) <= 3
        if is_question and answer.kind == "own" and "?" in quote.bare[-1]:
            quote.keep = True


def _disclaimer_start(lines: list[str]) -> int:
    """The index of the line where a legal disclaimer starts, or len(lines) if there is none."""
    for start in range(max(0, len(lines) - 15), len(lines)):
        if _DISCLAIMER_START.match(lines[start]):
            rest = " ".join(lines[start:]).lower()
            closing = rest.rpartition(". ")[2]
            if sum(cue in rest for cue in _LEGAL_CUES) >= 3 and any(cue in closing for cue in _LEGAL_CLOSINGS):
                return start
    return len(lines)


def _signature_start(lines: list[str], author: str, *, is_first_block: bool) -> int:
    """Where a paragraph's closing signature starts: at a sign-off, or at a line that begins with the author's name."""
    names = (author, author.partition(" ")[0]) if author else ()
    openings = [
        index
        for index in range(max(int(is_first_block), len(lines) - LONGEST_SIGNATURE_LINES), len(lines))
        if _SIGN_OFF.fullmatch(lines[index])
        or lines[index] in names
        or (" " in author and lines[index].startswith(author))
    ]
    if not openings:
        return len(lines)
    start = len(lines)
    for index in reversed(range(openings[0], len(lines))):
        line = lines[index]
        if not (_SIGN_OFF.fullmatch(line) or line in names or _is_signature_line(line)):
            break
        if index in openings:
            start = index
    # Capitalised lines could still be a message. Require the author, a contact, or little besides the sign-off.
    closing = "\n".join(lines[start:])
    signed = any(name in closing for name in names) or _CONTACT.search(closing)
    return start if signed or len(" ".join(lines[start + 1 :]).split()) <= 2 else len(lines)


def _is_signature_line(line: str) -> bool:
    """A name, title, company, address or contact: short, capitalised, and with no sign of a message."""
    if len(line) > LONGEST_SIGNATURE_LINE or line[:1].isspace() or _REFERENCE.search(line):
        return False
    rest = _CONTACT.sub("", _CONTACT_LABEL.sub("", line)).strip()
    words = _WORD.findall(rest)
    return not _CONTENT.search(rest) and all(
        word[0].isupper() or (word.isdigit() and len(words) > 1) or word in _SMALL_WORDS_OF_NAMES for word in words
    )
