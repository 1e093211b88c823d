"""Which revision the customer runs: the caller's, Sentry's, the ticket's version, that of its date, or else HEAD."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC
from functools import lru_cache
from typing import Any

from servers.common.errors import SourceError
from servers.common.text.versions import ReportedVersions, read_versions
from servers.git.repo.cache import cached_per_repository
from servers.git.repo.commits import read_commit
from servers.git.repo.releases import Release, Releases, read_releases
from servers.git.repo.repositories import Repositories
from servers.git.repo.repository import GitRepository, decode
from servers.git.schema import ChosenBy, FaultCall, Revision

_TRAILING_SHA = re.compile(r"(?:^|[@+._-]g?)([0-9a-f]{7,64})$")
# An app with a build for each system has tags such as mac-7.1 and ios-7.1. These are the words that imply each label.
_SYSTEMS = {
    "mac macos": r"mac ?(?:os|book)?|imac|os ?x",
    "ios": r"ios|ipad(?:os)?|iphone",
    "android": "android",
    "win windows": "windows",
    "linux": "linux|ubuntu",
}
_read_versions = lru_cache(maxsize=64)(read_versions)  # locate_fault and find_commits read the same text


@dataclass(frozen=True)
class Deployment:
    """What the customer runs, in one repository."""

    repo: GitRepository
    sha: str
    name: str
    chosen_by: ChosenBy
    head: str
    releases: Releases
    versions: ReportedVersions  # as the ticket gives them for this repository

    @property
    def release(self) -> Release | None:
        named = self.releases.named(self.name)
        return named if named and named.sha == self.sha else self.releases.at(self.sha)

    async def revision(self) -> Revision:
        return Revision(
            repo=self.repo.name,
            sha=self.sha,
            name=self.name,
            chosen_by=self.chosen_by,
            head_date=(await read_commit(self.repo, self.head)).date,
            # A shallow clone usually leaves the tags out.
            has_releases=bool(self.releases.series_of(None) or self.repo.shallow_commits()),
        )


async def resolve(repo: GitRepository, rev: str | None) -> str:
    """The SHA of a revision, or of HEAD. One that git does not know is tried as a version: 4.18 finds v4.18.0."""
    try:
        return await repo.resolve(rev or "HEAD")
    except SourceError as error:
        if rev and error.kind == "not_found" and re.fullmatch(r"([\w.-]+@|v)?\d+\.[\w.+-]+", rev, re.IGNORECASE):
            release = (await read_releases(repo)).named(rev)
            if release:
                return release.sha
        raise


async def choose_revisions(repos: Repositories, call: FaultCall[Any]) -> list[Deployment]:
    given = repos.at_revisions(call.revs)
    return [await _choose(repo, repos, given.get(repo), call) for repo in repos]


async def _choose(repo: GitRepository, repos: Repositories, rev: str | None, call: FaultCall[Any]) -> Deployment:
    text = f"{call.title}\n{call.report}"
    versions = _read_versions(text, (repo.name,), tuple(other.name for other in repos if other is not repo))
    head, releases = await repo.resolve("HEAD"), await read_releases(repo)
    if rev:
        return Deployment(repo, await resolve(repo, rev), rev, "caller", head, releases, versions)
    if found := await sentry_release(repo, repos, call.release):
        return Deployment(repo, *found, "sentry", head, releases, versions)
    for version in versions.candidates:
        if release := releases.named(version, _words_around(version, text)) or releases.named(version, _systems(text)):
            return Deployment(repo, release.sha, release.tag, "ticket", head, releases, versions)
    opened = opened_at(call)
    then = await commit_at(repo, head, opened) if opened else None
    if then and then != head:
        return Deployment(repo, then, then[:12], "date", head, releases, versions)
    return Deployment(repo, head, "HEAD", "default", head, releases, versions)


def opened_at(call: FaultCall[Any]) -> int | None:
    """The ticket's time, in the seconds that commits are dated in. A time with no zone is taken as UTC."""
    return int(call.opened.replace(tzinfo=call.opened.tzinfo or UTC).timestamp()) if call.opened else None


@cached_per_repository(64)
async def commit_at(repo: GitRepository, head: str, time: int) -> str | None:
    """Where HEAD's branch stood at that time. Only first parents count, since a branch is not deployed until merged."""
    if (await read_commit(repo, head)).time <= time:
        return head
    output = await repo.run("rev-list", "--first-parent", "--max-count=1", f"--min-age={max(time, 0)}", head, "--")
    return decode(output).strip() or None


def _words_around(version: str, text: str) -> str:
    """The text beside a version on its line, where a package or an edition would be named."""
    before, _, after = text.partition(version)
    return " ".join([before[-30:].rpartition("\n")[2], after[:12].partition("\n")[0]])


def _systems(text: str) -> str:
    """The labels of the operating systems that the text names."""
    return " ".join(labels for labels, words in _SYSTEMS.items() if re.search(rf"\b(?:{words})\b", text, re.IGNORECASE))


async def sentry_release(repo: GitRepository, repos: Repositories, name: str | None) -> tuple[str, str] | None:
    """The SHA and name of a release as Sentry spells it: a tag, PACKAGE@VERSION+BUILD, or a commit."""
    if not name:
        return None
    package, _, version = name.rpartition("@")
    if package != repo.name and package in repos:
        return None
    releases = await read_releases(repo)
    if name in releases.tags:
        return releases.tags[name], name
    if commit := _TRAILING_SHA.search(name):
        with suppress(SourceError):
            sha = await repo.resolve(commit[1])
            tagged = releases.at(sha)
            return sha, tagged.tag if tagged else sha[:12]
    if release := releases.named(version, package):
        return release.sha, release.tag
    return (releases.tags[version], version) if version in releases.tags else None
