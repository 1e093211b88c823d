"""Reads tags as releases: which one a version means, and which ones contain a commit. Also finds release branches."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from servers.common.text.versions import STAGES, VersionOrder, version_order
from servers.git.repo.cache import cached_per_repository
from servers.git.repo.commits import read_commit
from servers.git.repo.git_dir import refs_stamp
from servers.git.repo.repository import GitRepository, decode

CLOCK_SKEW_SECONDS = 30 * 86_400  # how much older than a commit its descendant may claim to be

_STAGE = rf"(?:[._-]?(?:{'|'.join(STAGES)})(?![a-z])[._-]?\d{{0,14}})?"
_DOTTED = re.compile(rf"(.*?)(?<!\d)(\d{{1,14}}(?:(?:\.\d{{1,14}})+|(?:_\d{{1,14}})+){_STAGE})([^+]*).*")
_UNDOTTED = re.compile(rf"(\D*)(\d{{1,14}}(?:-\d{{1,14}})*{_STAGE})()")
_PLAIN_WORDS = frozenset(("v", "r", "rel", "release", "releases", "version", "ver", "final", "ga", "stable"))
_RELEASE_BRANCH = re.compile(
    r"refs/(?:heads|remotes/[^/]+)/(?P<name>(?:(?:rel|releases?|stable|maint(?:enance)?|support|lts)[/_-]?)?"
    r"v?(?P<line>\d{1,14}(?:\.\d{1,14})*)(?:\.x)*(?:[._-](?:stable|maint(?:enance)?|lts))?|release|stable|production)",
    re.IGNORECASE,
)
_FIELDS = "%(refname) %(if)%(*objectname)%(then)%(*objectname) %(*committerdate:unix)"
_FORMAT = f"--format={_FIELDS}%(else)%(objectname) %(committerdate:unix)%(end)"


class Release(NamedTuple):
    tag: str
    sha: str
    time: int
    order: VersionOrder
    label: frozenset[str]  # the tag's other words, which tell a monorepo's packages or a product's editions apart

    @property
    def stable(self) -> bool:
        return self.order.stage >= 0


class Tip(NamedTuple):
    """A release's tag, or a release branch."""

    name: str
    sha: str
    time: int
    line: tuple[int, ...] = ()  # the numbers in a branch's name: (4, 18) for stable/4.18.x


class Releases:
    def __init__(self, repo_name: str, tags: Iterable[tuple[str, str, int]], branches: Iterable[Tip] = ()) -> None:
        self._branches = list(branches)
        self._own_words = _words(repo_name) | _PLAIN_WORDS
        self.tags: dict[str, str] = {}
        self._releases: list[Release] = []
        for tag, sha, time in tags:
            self.tags[tag] = sha
            if read := self._parse(tag):
                self._releases.append(Release(tag, sha, time, *read))
        self._releases.sort(key=lambda release: (release.order, release.time))
        labels = Counter(release.label for release in self._releases)
        self._main_label = max(labels, key=lambda label: (not label, labels[label]), default=frozenset())

    def _parse(self, name: str) -> tuple[VersionOrder, frozenset[str]] | None:
        """A tag's or version's sort order and label, or None if it has no version number."""
        match = _DOTTED.fullmatch(name.lower()) or _UNDOTTED.fullmatch(name.lower())
        if not match:
            return None
        prefix, version, suffix = match.groups()
        return version_order(version), (_words(prefix) | _words(suffix)) - self._own_words

    def named(self, name: str, context: str = "") -> Release | None:
        """The release that a person or Sentry means by 4.18, v4.18.0-ee or shop@4.18.0+77.

        A tag with a label of its own, as another package has, needs that label in `name` or in `context`.
        """
        if not (read := self._parse(name)):
            return None
        same = [release for release in self._releases if release.order == read[0]]
        mentioned = read[1] | _words(context) if any(release.label for release in same) else frozenset()
        meant = [release for release in same if release.label <= mentioned or release.label == self._main_label]
        return max(meant, key=lambda release: (release.tag == name, len(release.label & mentioned)), default=None)

    def at(self, sha: str) -> Release | None:
        here = [release for release in self._releases if release.sha == sha]
        return max(here, key=lambda release: (release.label == self._main_label, release.stable), default=None)

    def series_of(self, release: Release | None) -> list[Release]:
        """The releases of the same package as `release`, or of the main package, in order. Dev tags are left out."""
        label = release.label if release else self._main_label
        return [each for each in self._releases if each.label == label and each.order.stage > STAGES["dev"]]

    def series_for(self, own: Release | None, paths: Iterable[str]) -> list[Release]:
        """The series of the customer's release `own`. With none, that of the package whose folder has these paths."""
        folders = _words(" ".join(" ".join(path.split("/")[:-1][:2]) for path in paths))
        packages = (each for each in reversed(self._releases) if each.label and each.label <= folders)
        return self.series_of(own or next(packages, None))

    def tips(self) -> list[Tip]:
        """Every release and release branch, newest first."""
        tags = (Tip(each.tag, each.sha, each.time) for each in self._releases)
        return sorted([*tags, *self._branches], key=lambda tip: -tip.time)

    def tips_after(self, own: Release | None, time: int) -> list[Tip]:
        """What a customer on `own`, or on a commit of that time, could move to: releases in order, then branches."""
        later = (each for each in self.series_of(own) if not own or each.order > own.order)
        numbers = (*own.order.numbers, 0, 0, 0) if own else ()
        branches = (each for each in self._branches if each.line >= numbers[: len(each.line)])
        return [tip for tip in (*(Tip(each.tag, each.sha, each.time) for each in later), *branches) if tip.time > time]

    def before(self, release: Release) -> Release | None:
        """The previous stable release of the same package."""
        earlier = (each for each in reversed(self.series_of(release)) if each.order < release.order)
        return next((each for each in earlier if each.stable and each.time <= release.time), None)


async def read_releases(repo: GitRepository) -> Releases:
    return await _read_releases(repo, refs_stamp(repo.common_dir))


@cached_per_repository(1)
async def _read_releases(repo: GitRepository, stamp: Hashable) -> Releases:
    tags, branches = [], []
    listing = await repo.run("for-each-ref", _FORMAT, "refs/tags", "refs/heads", "refs/remotes")
    for row in decode(listing).split("\n")[:-1]:
        ref, sha, time = row.split(" ")
        if not time:  # a tag of a tree or blob
            continue
        if ref.startswith("refs/tags/"):
            tags.append((ref.removeprefix("refs/tags/"), sha, int(time)))
        elif branch := _RELEASE_BRANCH.fullmatch(ref):
            line = tuple(map(int, branch["line"].split("."))) if branch["line"] else ()
            branches.append(Tip(branch["name"], sha, int(time), line))
    return Releases(repo.name, tags, branches)


async def releases_containing(repo: GitRepository, sha: str, among: Iterable[Release]) -> list[Release]:
    """The releases that descend from the commit. Those much older than it are skipped without asking git."""
    earliest = (await read_commit(repo, sha)).time - CLOCK_SKEW_SECONDS
    later = [release for release in among if release.time >= earliest]
    descendants = await _descendants(repo, sha, frozenset(release.sha for release in later)) if later else frozenset()
    return [release for release in later if release.sha in descendants]


@cached_per_repository(1024)
async def _descendants(repo: GitRepository, sha: str, tips: frozenset[str]) -> frozenset[str]:
    output = await repo.run("rev-list", "--ancestry-path", f"^{sha}", "--stdin", stdin="\n".join(tips).encode())
    return tips & {sha, *decode(output).split()}


def first_of(releases: Iterable[Release]) -> Release | None:
    """The lowest stable release, or else the lowest pre-release."""
    return min(releases, key=lambda release: (not release.stable, release.order), default=None)


def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[a-z][a-z0-9]*", text.lower()))
