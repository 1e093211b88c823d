"""What the index keeps of one file's content. A record depends on nothing else, so every revision can share it."""

import re
from array import array
from enum import IntEnum

import numpy as np

from servers.git.ranking.index.keys import (
    END_OF_ROW,
    encode_names,
    encode_terms,
    hash_key,
    join_columns,
    split_words,
    term_row,
)
from servers.git.ranking.index.outline import Definition, outline

SOURCE_COLUMNS = 9
PASSAGE_COLUMNS = 2
PASSAGE_WORDS = 400
LONGEST_MEAN_LINE = 300  # past this a file is minified, or data
LONGEST_OWNER = 300  # a function with more lines is a wrapper, and those inside it are ranked apart
_ASSIGNMENT = (
    rb"(?m)^(?:[ \t]*+(?:#[ \t]*define[ \t]+(?=\w)|(?:(?:export|pub|public|private|static|final|const|var) ){0,4}"
    rb"(?:self\.|this\.|String |int )?(?=\w++(?:: [^=\n]{1,80})? +=[ \n]))(\w+))?"
)


class LineKind(IntEnum):
    CODE = 0
    PROSE = 1
    IMPORT = 2


class PartKind(IntEnum):
    """A file is divided into parts: its functions, what else its types hold, and the rest."""

    MODULE = 0
    TYPE = 1
    FUNCTION = 2
    LOCAL = 3  # a definition whose lines count towards the function around it


def source_record(content: bytes, suffix: str) -> bytes:
    content = _readable(content) + b"\n"
    line_count = content.count(b"\n")
    shape = outline(content, suffix) if len(content) > 1 else outline(b"", "")
    kinds = np.zeros(line_count, np.uint8)
    for kind, spans in ((LineKind.PROSE, shape.prose), (LineKind.IMPORT, shape.imports)):
        for start, end in spans:
            kinds[start - 1 : end] = kind

    owners = np.zeros(line_count, np.int32)
    parts = array("i", (1, line_count, PartKind.MODULE, 0, 0))
    for number, definition in enumerate(shape.definitions, 1):
        outer = int(owners[definition.start - 1])
        is_local = definition.is_local and parts[5 * outer + 1] - parts[5 * outer] < LONGEST_OWNER
        part = PartKind.LOCAL if is_local else PartKind.FUNCTION if definition.is_function else PartKind.TYPE
        parts.extend((definition.start, definition.end, part, outer, definition.is_function))
        if not is_local:
            owners[_with_preamble(definition, kinds, suffix) - 1 : definition.end] = number

    names = ["", *(definition.name for definition in shape.definitions)]
    words = split_words(content)
    assigned = re.findall(_ASSIGNMENT, content)[:line_count]
    return join_columns(
        encode_terms(words),
        encode_names(words),
        kinds.tobytes(),
        owners.tobytes(),
        array("I", [hash_key(name.decode()) if name else 0 for name in assigned]).tobytes(),
        parts.tobytes(),
        array("I", [hash_key(piece) for name in names for piece in f"..{name}".split(".")[-2:]]).tobytes(),
        b"".join(term_row(name.rpartition(".")[2]) for name in names),
        "\n".join(names).encode(),
    )


def passage_record(content: bytes) -> bytes:
    """A test file, as passages of distinct words."""
    words = split_words(_readable(content).replace(b"\n", b" "))
    passages = [dict.fromkeys(words[start : start + PASSAGE_WORDS]) for start in range(0, len(words), PASSAGE_WORDS)]
    return join_columns(
        b"".join(_distinct(encode_terms(passage)) + END_OF_ROW for passage in passages),
        b"".join(encode_names(passage) + END_OF_ROW for passage in passages),
    )


def _distinct(keys: bytes) -> bytes:
    return array("I", set(memoryview(keys).cast("I"))).tobytes()


def _readable(content: bytes) -> bytes:
    is_text = b"\0" not in content[:8000] and len(content) <= LONGEST_MEAN_LINE * (content.count(b"\n") + 10)
    return content if is_text else b""


def _with_preamble(definition: Definition, kinds: np.ndarray, suffix: str) -> int:
    """The first line of the comment above a definition. Python describes its definitions from inside."""
    start = definition.start
    while not suffix.startswith("py") and start > 1 and kinds[start - 2] == LineKind.PROSE:
        start -= 1
    return start
