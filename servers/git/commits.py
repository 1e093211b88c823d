"""Commit objects, read through the long-lived git process."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from servers.errors import SourceError
from servers.git.repository import GitObject, Repository, decode, remembered
from servers.git.schema import Commit
from servers.text.redact import redact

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

    def summary(self, repo: Repository) -> Commit:
        subject = self.subject if len(self.subject) <= LONGEST_SUBJECT else redact(self.subject)[:LONGEST_SUBJECT]
        return Commit(repo=repo.name, sha=self.sha, subject=subject.strip(), author=self.author, date=self.date)


@remembered(2048)
async def read_commit(repo: Repository, sha: str) -> CommitObject:
    return (await read_commits(repo, [sha]))[0]


async def read_commits(repo: Repository, shas: Sequence[str]) -> list[CommitObject]:
    objects = await repo.read_objects(shas)
    if not all(objects):
        raise SourceError("unavailable", f"{repo.name} lacks a commit of its own history. Check it with `git fsck`.")
    return [_parsed(found) for found in objects if found]


@remembered(64)
async def commits_between(repo: Repository, older: str, newer: str) -> frozenset[str]:
    """Those that `newer` holds and `older` lacks. Neither need be the other's ancestor."""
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
