"""Joins the records of one revision's files into arrays.

Files, parts, lines and passages are each numbered from 0 across the whole revision, and an array named `a_b` gives the
b of each a: `line_file[7]` is the file of line 7.
"""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from servers.git.ranking.index.keys import Floats, Ints, KeyRows, join_to_array, split_columns, term_row
from servers.git.ranking.index.records import PASSAGE_COLUMNS, SOURCE_COLUMNS, LineKind, PartKind
from servers.git.ranking.index.roles import role_of
from servers.git.ranking.index.scoring import sums
from servers.git.repo.repository import TreeEntry

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|_")


class CodeIndex:
    """The lines and parts of every file that can be ranked. PartKind says what a part is."""

    def __init__(self, files: Sequence[TreeEntry], records: Sequence[bytes]) -> None:
        terms, names, kinds, owners, parts, symbols, labels, part_names = split_columns(records, SOURCE_COLUMNS)
        self.files = files
        self.roles = np.array([role_of(file.path) for file in files], np.int8)
        self.first_line = _starts([len(column) for column in kinds])  # of each file, and then the total number of lines
        self.first_part = _starts([len(column) // 8 for column in symbols])

        self.terms = KeyRows.of(terms)  # a row is a line
        self.names = KeyRows.of(names)
        self.labels = KeyRows.of(labels)  # a row is the words of a part's name
        self.paths = KeyRows.of(term_row(file.path.rpartition(".")[0]) for file in files)

        self.part_file = np.repeat(np.arange(len(files), dtype=np.int32), np.diff(self.first_part))
        self.part_start, self.part_end, self.part_kind, outer, self.is_function = (
            join_to_array(parts, np.int32).reshape(-1, 5).T.copy()
        )
        self.part_outer = outer + self.first_part[self.part_file]
        # A symbol is the key of a bare name: for `Cart.total`, `symbol` is total and `outer_symbol` is Cart.
        self.outer_symbol, self.symbol = join_to_array(symbols).reshape(-1, 2).T.copy()
        # A local definition is scored as the function around it.
        self.part_counted_as = np.where(self.part_kind == PartKind.LOCAL, self.part_outer, np.arange(len(outer)))

        self.line_kind = join_to_array(kinds, np.uint8)
        self.line_file = np.repeat(np.arange(len(files), dtype=np.int32), np.diff(self.first_line))
        self.line_part = join_to_array(owners, np.int32) + self.first_part[self.line_file]

        self.part_length = sums(self.line_part, self.terms.lengths, len(outer))
        self.file_length = sums(self.line_file, self.terms.lengths, len(files))
        code_lengths = self.terms.lengths * (self.line_kind == LineKind.CODE)
        self.part_code_length = sums(self.line_part, code_lengths, len(outer))
        self.part_code_lines = sums(self.line_part, code_lengths > 0, len(outer))
        self._part_names = [bytes(each) for each in part_names]
        self._names_from_elsewhere: dict[int, Ints] = {}

    def parts_of(self, file: int) -> slice:
        return slice(*self.first_part[file : file + 2].tolist())

    def part_names(self, file: int) -> list[str]:
        return self._part_names[file].decode().split("\n")

    def part_name(self, part: int) -> str:
        file = self.part_file.item(part)
        return self.part_names(file)[part - self.first_part.item(file)]

    def function_at(self, file: int, line: int) -> int | None:
        """The innermost function around a line, which counts from 1."""
        parts = self.parts_of(file)
        around = self.is_function[parts] & (self.part_start[parts] <= line) & (line <= self.part_end[parts])
        return int(parts.start + around.nonzero()[0][-1]) if around.any() else None

    def line_number(self, line: int) -> int:
        """A line's number in its own file."""
        return int(line - self.first_line[self.line_file[line]] + 1)

    def names_used(self, part: int) -> Ints:
        """The distinct names in a definition's code, apart from its own."""
        start, end = self.first_line[self.part_file[part]] + (self.part_start[part] - 1, self.part_end[part])
        span = self.names.within(start, end)
        names = set(self.names.keys[span][self.line_kind[self.names.rows[span]] == LineKind.CODE].tolist())
        return np.array(list(names - {int(self.symbol[part])}), np.uint32)

    def names_from_elsewhere(self, file: int) -> Ints:
        """The distinct names that a file uses and does not define."""
        if file not in self._names_from_elsewhere:
            used = self.names.keys[self.names.within(self.first_line[file], self.first_line[file + 1])]
            self._names_from_elsewhere[file] = np.setdiff1d(used, self.symbol[self.parts_of(file)])
        return self._names_from_elsewhere[file]

    @cached_property
    def file_name_terms(self) -> KeyRows:
        """A row for each file: the separate words of its name, with no folder or suffix."""
        names = (file.path.rpartition("/")[2].partition(".")[0] for file in self.files)
        return KeyRows.of(term_row(_WORD_BREAK.sub(" ", name)) for name in names)

    @cached_property
    def file_name_rarity(self) -> Floats:
        """For each key of `file_name_terms`: the fewer names have it, the higher."""
        _, word, files_with_word = np.unique(self.file_name_terms.keys, return_inverse=True, return_counts=True)
        rarity: Floats = np.log(len(self.files) / files_with_word[word])
        return rarity

    @cached_property
    def file_numbers(self) -> dict[str, int]:
        return {file.path: number for number, file in enumerate(self.files)}


class PassageIndex:
    """The test files, cut into passages. `file` gives each passage's file."""

    def __init__(self, files: Sequence[TreeEntry], records: Sequence[bytes]) -> None:
        terms, names = split_columns(records, PASSAGE_COLUMNS)
        self.files = files
        self.terms = KeyRows.of(terms)  # a row is a passage
        self.names = KeyRows.of(names)
        ends = np.flatnonzero(join_to_array(terms) == 0)
        self.file = _starts([len(column) // 4 for column in terms]).searchsorted(ends, "right") - 1


def _starts(sizes: list[int]) -> Ints:
    """Where each item starts if they are laid end to end, and then where the last one ends."""
    return np.cumsum([0, *sizes], dtype=np.int32)
