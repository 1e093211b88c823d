"""A repository as it stood at an earlier time: a bare one that borrows its objects, and has only that time's refs."""

import os
import shutil
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Self

from servers.common.withheld import is_withheld
from servers.git.ranking.index.roles import RANKED_ROLES, role_of
from servers.git.repo.repository import GitRepository, decode

RECENT_COMMITS = 300  # whose files are counted for the baseline
SHA256_DIGITS = 64

_TAG_FORMAT = "--format=%(refname) %(objectname) %(*objectname) %(taggerdate:unix)"


class DatedTag(NamedTuple):
    ref: str
    oid: str
    time: int
    has_own_date: bool


@dataclass(frozen=True)
class PastRepository:
    original: GitRepository
    folder: Path
    heads: list[tuple[int, str]]  # the time and SHA of HEAD and its first parents, newest first
    tags: list[DatedTag]

    @classmethod
    async def of(cls, original: GitRepository, parent: Path) -> Self:
        folder = parent / f"{original.name}.git"
        head = await original.resolve("HEAD")
        listed = await original.run("rev-list", "--timestamp", "--parents", "--topo-order", "--reverse", head, "--tags")
        times: dict[str, int] = {}
        first_parents: dict[str, str] = {}
        for stamp, sha, *parents in map(str.split, decode(listed).splitlines()):
            # A rebase or a wrong clock can date a commit before its parent, which it would then give away.
            times[sha] = max([int(stamp), *(times.get(parent, 0) for parent in parents)])
            first_parents[sha] = parents[0] if parents else ""
        heads = []
        while head in times:
            heads.append((times[head], head))
            head = first_parents[head]

        tags = []
        for line in decode(await original.run("for-each-ref", _TAG_FORMAT, "refs/tags")).split("\n")[:-1]:
            ref, oid, target, tagged = line.split(" ")
            if (committed := times.get(target or oid)) is not None:
                tags.append(DatedTag(ref, oid, max(committed, int(tagged or 0)), has_own_date=bool(tagged)))
        _make_borrower(original, folder, is_sha256=len(heads[0][1]) == SHA256_DIGITS)
        return cls(original, folder, heads, tags)

    @property
    def argument(self) -> str:
        """As --repo takes it. NAME= allows a slash but no space, and a folder's name is the other way round."""
        return f"{self.original.name}={self.folder}" if "/" in self.original.name else str(self.folder)

    def head_at(self, time: datetime) -> str | None:
        """None before the first commit."""
        return next((sha for committed, sha in self.heads if committed < time.timestamp()), None)

    def move_to(self, time: datetime) -> None:
        refs = "".join(f"{tag.oid} {tag.ref}\n" for tag in self.tags if tag.time < time.timestamp())
        for name, text in (("HEAD", f"{self.head_at(time)}\n"), ("packed-refs", refs)):
            file = self.folder / name
            if not file.exists() or file.read_bytes() != text.encode():  # rewriting would drop the cached releases
                file.write_bytes(text.encode())

    async def busiest_files(self, time: datetime) -> Counter[str]:
        """How many of the latest commits had changed each file."""
        if not (head := self.head_at(time)):
            return Counter()
        options = ("--no-merges", "--no-renames", "--name-only", "-z", "--format=", f"--max-count={RECENT_COMMITS}")
        return Counter(filter(is_source, decode(await self.original.run("log", *options, head, "--")).split("\0")))


def is_source(path: str) -> bool:
    """Whether a triage could name this file: it names no test, document or secret."""
    return role_of(path) in RANKED_ROLES and not is_withheld(path)


def _make_borrower(original: GitRepository, folder: Path, *, is_sha256: bool) -> None:
    (folder / "refs").mkdir(parents=True)
    (folder / "objects/info").mkdir(parents=True)
    (folder / "objects/info/alternates").write_bytes(os.fsencode(original.common_dir / "objects") + b"\n")
    config = "[core]\nbare = true\nrepositoryformatversion = 1\n"
    (folder / "config").write_text(config + "[extensions]\nobjectformat = sha256\n" * is_sha256)
    if original.shallow_commits():
        shutil.copyfile(original.common_dir / "shallow", folder / "shallow")
