"""Commit objects, read through the long-lived git process."""

import re
from bisect import insort
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from servers.common.errors import SourceError
from servers.common.text.redact import redact
from servers.common.text.strings import shortened
from servers.git.repo.cache import cached_per_repository
from servers.git.repo.repository import FEW_OBJECTS, GitObject, GitRepository, decode
from servers.git.schema import Commit

LONGEST_SUBJECT = 200
_LAST_SECOND = 253_402_300_799  # of the year 9999, where datetime ends
_PERSON = re.compile(r"^(author|committer) (.*?) ?<[^\n]*> (\d*)", re.MULTILINE)


class CommitObject(NamedTuple):
    sha: str
    parents: list[str]
    author: str
    time: int  # when it was committed, which a rebase moves forward
    message: str  # not redacted

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def date(self) -> str:
        return datetime.fromtimestamp(min(self.time, _LAST_SECOND), UTC).date().isoformat()

    def summary(self, repo: GitRepository) -> Commit:
        subject = self.subject
        if len(subject) > LONGEST_SUBJECT:  # redacted first, since part of a secret would not be recognised later
            subject = shortened(redact(subject), LONGEST_SUBJECT, mark="")
        return Commit(repo=repo.name, sha=self.sha, subject=subject.strip(), author=self.author, date=self.date)


@cached_per_repository(2048)
async def read_commit(repo: GitRepository, sha: str) -> CommitObject:
    return (await read_commits(repo, [sha]))[0]


async def read_commits(repo: GitRepository, shas: Sequence[str]) -> list[CommitObject]:
    objects = await repo.read_objects(shas)
    if not all(objects):
        raise SourceError("unavailable", f"{repo.name} lacks a commit of its own history. Check it with `git fsck`.")
    return [_parsed(found) for found in objects if found]


async def newest_commits(repo: GitRepository, sha: str, count: int) -> list[CommitObject]:
    """In the order of `git log`, without starting a process. First parents are read ahead, a batch at a time."""
    known: dict[str, CommitObject] = {}
    boundary = repo.shallow_commits()
    commits: list[CommitObject] = []
    waiting: list[CommitObject] = []
    seen: set[str] = set()
    parents = [sha]
    while len(commits) < count:
        for parent in (each for each in parents if each not in seen):
            if parent not in known:
                ahead = [f"{parent}~{steps}" for steps in range(min(count - len(commits), FEW_OBJECTS))]
                known |= {found.oid: _parsed(found) for found in await repo.read_objects(ahead) if found}
            seen.add(parent)
            insort(waiting, known.get(parent) or await read_commit(repo, parent), key=lambda commit: -commit.time)
        if not waiting:
            break
        commits.append(waiting.pop(0))
        parents = [] if commits[-1].sha in boundary else commits[-1].parents
    return commits


@cached_per_repository(64)
async def commits_between(repo: GitRepository, older: str, newer: str) -> frozenset[str]:
    """The commits that `newer` has and `older` lacks. Neither need be the other's ancestor."""
    if older == newer:
        return frozenset()
    return frozenset(decode(await repo.run("rev-list", newer, f"^{older}", "--")).split())


def _parsed(found: GitObject) -> CommitObject:
    headers, _, message = decode(found.content).partition("\n\n")
    people = {role: (name, time) for role, name, time in _PERSON.findall(headers)}
    author, _ = people.get("author", ("", ""))
    _, time = people.get("committer", ("", ""))
    parents = re.findall(r"^parent (\w+)", headers, re.MULTILINE)
    return CommitObject(found.oid, parents, author, int(time or 0), message.strip())
