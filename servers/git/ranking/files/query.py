"""Parses a report into what the search needs: weighted terms and names, stack traces, and mentioned paths."""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import cached_property
from itertools import pairwise

import numpy as np

from servers.common.text.schema import Frame
from servers.common.text.strings import shortened
from servers.common.text.terms import STOP_WORDS, stem, word_parts
from servers.common.text.traces import parse_errors
from servers.git.ranking.index.keys import (
    Floats,
    Ints,
    encode_terms,
    find_keys,
    hash_key,
    is_name,
    keys_of_word_list,
    term_keys,
)
from servers.git.ranking.index.roles import CODE_SUFFIXES, RESOURCE_SUFFIXES, suffix_of
from servers.git.ranking.texts.dictionary import Dictionary
from servers.git.ranking.texts.quoted import QuotedText

LONGEST_REPORT = 40_000  # characters; errors are read from all of a longer one, and words from this much
LONGEST_TITLE = 500
MOST_ERRORS = 20
MOST_FRAMES = 100  # of each error
OPENING_WORDS = 60

# Words that any report may have, whatever broke. They get no weight.
COMPLAINT_WORDS = """
actual actually advance already always another anybody anyone anymore anything app appear asap attach bad behavior
behaviour believe best better broke broken bug cannot cause cheers correct correctly crash currently dear describe
description didn doesn don dont doesnt error even everything example expect fail failure fine fix follow get getting got
great happen hey help however idea instead isn issue keep know like look make many maybe might much need nothing now
occur one possible problem product properly really reproduce reproduction right say see seem something sometimes sorry
step still stop sure team thing think today tried try trying unable urgent use used using want wasn way well went won
work wrong yesterday
"""

_COMPLAINTS = frozenset(map(stem, COMPLAINT_WORDS.split()))
# Words that most technical reports have. They get less weight, but some, as one may be the subject.
COMMON_WORDS = """
able above add allow argument below between bit both call case change code consider current custom different
documentation either else example false feature file find first foo bar found function give given good implementation
import last let line linux mac macos main may mean method more most must name new none object os output pass possible
print probably project provide python quite raise reason recent request result return run self set show similar simple
since support system take test traceback true two useful user value version windows without
"""

_NOISE = re.compile(
    r"<!--(?:[^<>-]++|-(?!->)|<(?!!--)|>)*+-->|https?://\S+|\b[0-9a-f]{12,}\b|\[[A-Z_]{3,20}(?:[ _#]?\d+)?\]"
    r"|^[ \t]*+(?:#{2,4} [^\n]{0,80}|\*\*[^\n*]{0,80}\*\*:?|[-*] \[[ xX]\][^\n]*)[ \t\r]*$"  # an issue template's text
    r"|(?<![\w.:-])\d[\d.:-]*+(?!\w)"  # numbers
    r"|^[ \t*-]*+[\w .()/-]{1,30}(?::|==| {2})[ \t]{0,30}(?:v?\d+\.\d[^\n]{0,60}|None\r?)$",  # a list of versions
    re.DOTALL | re.MULTILINE,
)
_CODE_LINE = re.compile(r">>>|In ?\[|Out ?\[|\$ |(?:from \S+ )?import \S|(?:class|def) \w+[(:]|[\w.\[\]]+ ?= ?\S|@\w")
_CODE_ENDINGS = (";", "{", "}", "(", "[", "),", "',", '",')
_PATH = re.compile(r"(?<![\w./\\@-])([\w./\\@-]{1,200}\.[A-Za-z]\w{0,9})\b(?:(?:#L|:|\"?,? line )(\d{1,6}))?")
_DOTTED = re.compile(r"(\.?)\b([A-Za-z_]\w*+(?:(?:\.|::|#|->)[A-Za-z_]\w*+){0,12})(\(?)")
_FRAME_FILE = re.compile(r"(?<![\w.-])[\w.-]++(?=[\":(]| in | line )")
_LISTING = re.compile(r"(?:-*> *+|[ \t]++)\d++(?: |$)")  # numbered source, as notebooks print it around a frame
_DEFINED_NAME = re.compile(r"(?m)^(?:>>> |In \[\d*\]: )?(?:(?:class|const|let|var) (\w+)|(\w+) ?= )")
_QUOTED = re.compile(r"`([^`\n]{1,120})`")


class ReportField(IntEnum):
    TITLE = 0
    OPENING = 1  # the first sentences, which usually say what is wrong
    PROSE = 2
    CODE = 3  # pasted code and output
    ERROR = 4
    RELATED = 5  # other forms of the title's words


IMPORTANCE = np.array([2, 0.5, 1, 0.5, 0.5, 0.7])  # of each field


class Vocabulary:
    """The distinct keys of a report, sorted, with a weight in each field. Repeats add less and less weight."""

    def __init__(self, fields: Sequence[Ints]) -> None:
        self.keys, which = np.unique(np.concatenate(fields), return_inverse=True)
        field = np.repeat(np.arange(len(fields)), [len(each) for each in fields])
        counts = np.bincount(field * len(self.keys) + which, minlength=len(fields) * len(self.keys))
        self.weights: Floats = (3 * counts / (counts + 2)).reshape(len(fields), -1)  # by field, then key

    def positions(self, keys: Ints) -> Ints:
        """The index in `self.keys` of each of `keys` that the report has."""
        return find_keys(keys, self.keys)[1]

    @cached_property
    def overall(self) -> Floats:
        """Each key's weight over all fields."""
        total: Floats = IMPORTANCE @ self.weights
        return total


class ReportQuery:
    def __init__(
        self,
        title: str,
        report: str,
        frames: Sequence[Frame] = (),
        dictionary: Dictionary | None = None,
        quoted: Sequence[QuotedText] = (),
    ) -> None:
        """`dictionary` gives the English words for the title and the prose of a report in another language."""
        causes = [error.chain()[::-1] for error in parse_errors(f"{title}\n{report}")[:MOST_ERRORS]]
        errors = [error for chain in causes for error in chain]
        # For each failure, the trace of its original cause and then those of the errors that it led to.
        self.failures = [[list(frames[:MOST_FRAMES])]]
        self.failures += [[error.frames[:MOST_FRAMES] for error in chain] for chain in causes]
        title = shortened(title, LONGEST_TITLE, mark="")
        report = _without_frames(
            shortened(report, LONGEST_REPORT, mark=""), [frame for error in errors for frame in error.frames]
        )
        self.paths = _paths(f"{title}\n{report}")
        prose, code = _prose_and_code(_NOISE.sub(" ", report))
        opening = " ".join(prose.split(maxsplit=OPENING_WORDS)[:OPENING_WORDS])
        headlines = "\n".join(shortened(error.headline, LONGEST_TITLE, mark="") for error in errors)
        as_written = (title, opening, prose, code, headlines)
        self._text = " ".join(as_written)
        self._meanings = dictionary.meanings(f"{title}\n{prose}") if dictionary else {}
        if dictionary:
            title, opening, prose = map(dictionary.translate, (title, opening, prose))

        rows = [term_keys(text) for text in (title, opening, prose, code, headlines, _related(title))]
        self.terms = terms = Vocabulary(rows)
        terms.weights[:, terms.positions(keys_of_word_list(COMPLAINT_WORDS))] = 0
        terms.weights[:, terms.positions(keys_of_word_list(COMMON_WORDS))] *= 0.4
        terms.weights[ReportField.RELATED] *= terms.weights[ReportField.TITLE] == 0
        positions = [terms.keys.searchsorted(row) for row in rows[: ReportField.RELATED]]
        # Each pair of neighbouring terms, coded as one number, for finding quotations.
        self.pairs = np.unique(np.concatenate([each[:-1] * len(terms.keys) + each[1:] for each in positions]))

        chains = [_chains(text, is_code=field == ReportField.CODE) for field, text in enumerate(as_written)]
        self.names = Vocabulary([_keys([name for chain in each for name in chain]) for each in (*chains, [])])
        # Names that the pasted code defines are the reporter's own, so they count less.
        own_names = _keys(["".join(groups) for groups in _DEFINED_NAME.findall(code)])
        self.names.weights[ReportField.CODE, self.names.positions(own_names)] *= 0.3
        # The (owner, member) keys of each dotted name.
        self.members = {pair for each in chains for chain in each for pair in pairwise(map(hash_key, chain))}
        # For each of the product's texts that the report quotes, the terms of its key and the length quoted.
        self.text_keys = [(keys, each.length) for each in quoted if len(keys := term_keys(each.entry.key_in_code))]

    @cached_property
    def spelling(self) -> dict[int, str]:
        """For each term, the report's first word for it, else the part of an identifier, else a translation."""
        # The pattern for scripts without spaces takes 10 ms to compile.
        pattern = r"\w{2,64}" if self._text.isascii() else r"[^\W\u3000-\ud7af]{2,64}|\w\w"
        words = dict.fromkeys(re.findall(pattern, self._text))
        shown = [(word, word) for word in words]
        shown += [(part, part) for word in words if is_name(word) for part in word_parts(word)]
        for foreign, meaning in self._meanings.items():
            shown += [(english, f'{english} (for "{foreign}")') for english in meaning.split()]
        # An identifier's first term stands for the whole of it.
        return {
            term: text
            for word, text in reversed(shown)
            for term in memoryview(encode_terms[word.encode()]).cast("I")[:1]
        }


def _without_frames(report: str, frames: Sequence[Frame]) -> str:
    """Removes the lines of stack traces.

    Frames are matched separately, and as words a library's would match our files.
    """
    names = {re.split(r"[/\\]", frame.file)[-1] for frame in frames}
    if not names:
        return report
    kept: list[str] = []
    source_follows = False
    for line in report.splitlines():
        is_frame = not names.isdisjoint(_FRAME_FILE.findall(line))
        if not (is_frame or source_follows or _LISTING.match(line)):
            kept.append(line)
        source_follows = is_frame and 'File "' in line
    return "\n".join(kept)


def _paths(text: str) -> list[Frame]:
    found = {
        (path, line): Frame(file=path, line=int(line) if line else None)
        for path, line in _PATH.findall(text)
        if suffix_of(path) in CODE_SUFFIXES or suffix_of(path) in RESOURCE_SUFFIXES
    }
    return list(found.values())[:MOST_FRAMES]


def _prose_and_code(text: str) -> tuple[str, str]:
    prose: list[str] = []
    code: list[str] = []
    fenced = False
    for line in text.splitlines():
        bare = line.strip()
        if bare.startswith(("```", "~~~")) and bare.count("```") < 2:
            fenced = not fenced
        elif fenced or _CODE_LINE.match(bare) or bare.endswith(_CODE_ENDINGS) or not _reads_as_prose(bare):
            code.append(bare)
        else:
            prose.append(bare)
    return "\n".join(dict.fromkeys(prose)), "\n".join(dict.fromkeys(code))


def _reads_as_prose(line: str) -> bool:
    words = line.split()
    return 2 * sum(word.strip(".,:;!?'\"").isalpha() for word in words) >= len(words) or not line.isascii()


def _chains(text: str, *, is_code: bool) -> list[tuple[str, ...]]:
    """The identifiers in a text, with `Cart.total` as ("Cart", "total"). In prose, only what looks like code counts."""
    quoted = {word for span in _QUOTED.findall(text) for word in re.findall(r"\w+", span)}
    chains = []
    for dot, dotted, called in _DOTTED.findall(text):
        is_one_word = dotted.isidentifier()
        if len(dotted) > 1 and (is_code or dot or called or not is_one_word or dotted in quoted or is_name(dotted)):
            chains.append((dotted,) if is_one_word else tuple(re.findall(r"\w+", dotted)))
    return chains


def _related(title: str) -> str:
    """Other forms of the title's words: people write "deletion" and "time zone" for `delete` and `timezone`."""
    words = [word for word in re.findall(r"[a-z]{2,}", title.lower()) if _is_meaningful(word)]
    forms = [first + second for first, second in pairwise(words)]
    for word in words:
        root = re.sub(r"(?<=....)(?:at(?:ion|or|e)|ion|or|er|ment|al|able)$", "", re.sub("(?:s|ing|ed)$", "", word))
        root = re.sub("(?<=....)(?:at|e)$", "", root)
        if len(root) > 3:
            forms += [root + ending for ending in ("", "ate", "ation", "ator", "ion", "or", "er", "ment", "able")]
    return " ".join(dict.fromkeys(forms))


def _is_meaningful(word: str) -> bool:
    return word.lower() not in STOP_WORDS and stem(word.lower()) not in _COMPLAINTS


def _keys(names: Sequence[str]) -> Ints:
    return np.array([hash_key(name) for name in names], np.uint32)
