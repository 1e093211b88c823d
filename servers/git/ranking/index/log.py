"""A revision's commits, with their terms and files. They are stored in pages, which nearby revisions share."""

import hashlib
import json
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from servers.common.text.strings import shortened
from servers.git.ranking.index.keys import (
    END_OF_ROW,
    Ints,
    KeyRows,
    hash_key,
    join_columns,
    join_to_array,
    pack_keys,
    split_columns,
    term_row,
)
from servers.git.repo.repository import decode

MOST_COMMITS = 50_000
LONGEST_MESSAGE = 4000
INDEXED_MESSAGE = 600
LOG_OPTIONS = (
    "--no-walk=unsorted", "--stdin", "-z", "--name-status", "--no-renames", "--format=%H%x00%P%x00%ct%x00%aN%x00%B",
)  # fmt: skip
_COLUMNS = 6


class LoggedCommit(NamedTuple):
    sha: str
    parents: tuple[str, ...]
    time: int
    author: str
    message: str
    files: tuple[str, ...]  # none for a merge, or for a shallow clone's boundary

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


def paginate(rev_list: bytes) -> dict[str, list[bytes]]:
    """Splits the output of `git rev-list` into pages, and gives the SHAs of each by its key in the store.

    A page ends at a SHA that starts with 00, so a new commit changes only the first page.
    """
    pages: list[list[bytes]] = [[]]
    for line in rev_list.splitlines():
        pages[-1].append(line)
        if line.startswith(b"00"):
            pages.append([])
    return {
        f"page {hashlib.sha256(b' '.join(page)).hexdigest()}": [line.partition(b" ")[0] for line in page]
        for page in pages
        if page
    }


def page_record(output: bytes, boundary: frozenset[str]) -> bytes:
    """Packs the output of `git log` with LOG_OPTIONS. `boundary` holds a shallow clone's oldest commits."""
    fields = decode(output).split("\0")
    commits: list[LoggedCommit] = []
    renames: list[str] = []
    at = 0
    while at + 5 < len(fields):
        sha, parents, time, author, message = fields[at : at + 5]
        at += 5
        changes: dict[str, str] = {}
        while len(status := fields[at].lstrip("\n")) == 1:
            changes[fields[at + 1]] = status
            at += 2
        if sha in boundary:
            changes = {}
        renames += _renames(changes)
        message = shortened(message, LONGEST_MESSAGE, mark="").strip()
        commits.append(LoggedCommit(sha, tuple(parents.split()), int(time or 0), author, message, tuple(changes)))
    return join_columns(
        b"".join(term_row(commit.message[:INDEXED_MESSAGE]) for commit in commits),
        b"".join(pack_keys(commit.files) + END_OF_ROW for commit in commits),
        array("q", [commit.time for commit in commits]).tobytes(),
        pack_keys(renames),
        "".join(f"{commit.sha} " for commit in commits).encode(),
        json.dumps(commits).encode(),
    )


def _renames(changes: dict[str, str]) -> list[str]:
    """A flat list of old path, new path, old path and so on.

    To avoid reading contents, a rename is a removed and an added path that end alike, ignoring the suffix and leading
    underscores.
    """
    removed = [path for path, status in changes.items() if status == "D"]
    if not removed:
        return []
    pairs: list[str] = []
    added = [path for path, status in changes.items() if status == "A"]
    for depth in (1, 2):
        old, new = _by_ending(removed, depth), _by_ending(added, depth)
        for ending in old.keys() & new.keys():
            if len(old[ending]) == len(new[ending]) == 1:
                pairs += old[ending] + new[ending]
    return pairs


def _by_ending(paths: list[str], depth: int) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for path in paths:
        ending = "/".join(piece.lstrip("_") for piece in path.rpartition(".")[0].split("/")[-depth:])
        groups.setdefault(ending, []).append(path)
    return groups


class CommitLog:
    """Commits, newest first. A commit's position is its index in that order."""

    def __init__(self, pages: Sequence[bytes]) -> None:
        self._pages = pages
        messages, files, times, renames, self._shas, self._details = split_columns(pages, _COLUMNS)
        self.messages = KeyRows.of(messages)
        self.files = KeyRows.of(files)
        self.times = join_to_array(times, np.int64)
        self.sizes = self.files.lengths  # how many files each commit changed
        self._old_paths, self._new_paths = join_to_array(renames).reshape(-1, 2).T.tolist()
        self._starts = [0, *accumulate(len(part) // 8 for part in times)]
        self._parsed_pages: dict[int, list[LoggedCommit]] = {}

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, position: int) -> LoggedCommit:
        page = bisect_right(self._starts, position) - 1
        if page not in self._parsed_pages:
            self._parsed_pages[page] = [
                LoggedCommit(sha, tuple(parents), time, author, message, tuple(files))
                for sha, parents, time, author, message, files in json.loads(bytes(self._details[page]))
            ]
        return self._parsed_pages[page][position - self._starts[page]]

    def followed_by(self, other: "CommitLog") -> "CommitLog":
        return CommitLog([*self._pages, *other._pages])

    def packed_terms(self, position: int) -> bytes:
        """The terms of a commit's message."""
        return self.messages.keys[self._term_starts[position] : self._term_starts[position + 1]].tobytes()

    @cached_property
    def _term_starts(self) -> list[int]:
        return [0, *self.messages.lengths.cumsum().tolist()]

    def position(self, sha: str) -> int | None:
        return self._positions.get(sha)

    def positions(self, shas: Iterable[str]) -> list[int]:
        """Of those that the log has."""
        return [self._positions[sha] for sha in shas if sha in self._positions]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {sha: position for position, sha in enumerate(b"".join(self._shas).decode().split())}

    def changes(self, paths: Sequence[str]) -> tuple[Ints, Ints]:
        """Every change to one of `paths`, following renames: the commits' positions, and the indices into `paths`."""
        numbers = {hash_key(path): number for number, path in enumerate(paths)}
        for old, new in zip(self._old_paths, self._new_paths, strict=True):
            if new in numbers:
                numbers.setdefault(old, numbers[new])
        wanted = sorted(numbers)
        hits = self.files.find(np.array(wanted, np.uint32))
        return hits.rows, np.array([numbers[each] for each in wanted], np.int32)[hits.which]
