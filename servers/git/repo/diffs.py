"""Reads and parses the diffs of commits. The text is not redacted yet, and a withheld file has no hunks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from servers.common.withheld import is_withheld
from servers.git.repo.cache import cached_per_repository
from servers.git.repo.repository import GitRepository, LostObject, decode

MOST_DIFF_BYTES = 8 << 20

_COMMIT = re.compile(r"^([0-9a-f]{40,64})\n", re.MULTILINE)
_HUNK = re.compile(r"\n@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@ ?([^\n]*)")
_INDEX = re.compile(r"\nindex (\w+)\.\.(\w+)")


class Hunk(NamedTuple):
    old_start: int
    new_start: int
    heading: str  # git's guess at the enclosing definition
    lines: list[str]  # each begins with " ", "-" or "+"

    def side(self, sign: str) -> list[str]:
        """The text before the change, for "-", or after it, for "+"."""
        return [line[1:] for line in self.lines if line[0] in (" ", sign)]


@dataclass(frozen=True)
class FileChange:
    old_path: str
    path: str
    old_oid: str  # zeros for a new file
    oid: str  # zeros for a deleted one
    patch: str

    @property
    def is_created(self) -> bool:
        return not self.old_oid.strip("0")

    @property
    def is_deleted(self) -> bool:
        return not self.oid.strip("0")

    @property
    def withheld(self) -> bool:
        return is_withheld(self.path) or is_withheld(self.old_path)

    @cached_property
    def hunks(self) -> list[Hunk]:
        parts = [] if self.withheld else _HUNK.split(self.patch)[1:]
        return [
            Hunk(int(old), int(new), heading, [line for line in body.split("\n") if line[:1] in (" ", "-", "+")])
            for old, new, heading, body in zip(*[iter(parts)] * 4, strict=True)
        ]

    @cached_property
    def added(self) -> list[str]:
        return [line[1:] for hunk in self.hunks for line in hunk.lines if line[0] == "+"]

    @cached_property
    def removed(self) -> list[str]:
        return [line[1:] for hunk in self.hunks for line in hunk.lines if line[0] == "-"]


class Diff(NamedTuple):
    files: list[FileChange]
    whole: bool  # false when it was too large to read to the end, or the clone lacks one of its files


async def read_diffs(repo: GitRepository, shas: Sequence[str], paths: Sequence[str] = ()) -> dict[str, Diff]:
    """Each commit's diff against its first parent, limited to `paths` if given. Uncached ones are read in one batch."""
    known = await _known_diffs(repo, tuple(paths))
    diffs = {sha: known[sha] for sha in shas if sha in known}
    while wanted := [sha for sha in shas if sha not in diffs]:
        try:
            output = await repo.diff_tree(wanted, paths, MOST_DIFF_BYTES)
        except LostObject:  # read them one by one, so that only the damaged commit is lost
            for sha in wanted:
                diffs |= await read_diffs(repo, [sha], paths) if len(wanted) > 1 else {sha: Diff([], whole=False)}
            break
        texts = _COMMIT.split(decode(output))[2::2] or [""] * len(wanted)
        for number, (sha, text) in enumerate(zip(wanted, texts, strict=False), 1):
            diffs[sha] = Diff(_files(text), whole=len(output) <= MOST_DIFF_BYTES or number < len(texts))
            if len(text) < 100_000:
                known[sha] = diffs[sha]
    while len(known) > 512:
        del known[next(iter(known))]
    return diffs


@cached_per_repository(32)
async def _known_diffs(repo: GitRepository, paths: tuple[str, ...]) -> dict[str, Diff]:
    """The cache for one set of paths, which read_diffs fills."""
    return {}


def _files(text: str) -> list[FileChange]:
    listing, *sections = text.split("\ndiff --git ")
    patches = {index.groups(): section for section in sections if (index := _INDEX.search(section))}
    files = []
    for row in listing.split("\n")[:-1]:
        details, *paths = row.split("\t")
        _, _, old_oid, oid, _ = details.split(" ")
        files.append(FileChange(unquote(paths[0]), unquote(paths[-1]), old_oid, oid, patches.get((old_oid, oid), "")))
    return files


def unquote(path: str) -> str:
    """git writes a path that holds a quote, a backslash or a control character as a C string."""
    return decode(path[1:-1].encode().decode("unicode_escape").encode("latin-1")) if path.startswith('"') else path
