"""The configured repositories. A tool names one by its alias, and never by a path."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from servers.common.errors import ConfigError, SourceError
from servers.common.settings import Settings
from servers.common.text.strings import shortened
from servers.git.repo.repository import GitRepository

_NAMED = re.compile(r"([\w.-]+(?:/[\w.-]+)?)\s*=\s*(.*)", re.DOTALL)


class Repositories:
    def __init__(self, repos: Sequence[GitRepository]) -> None:
        self._by_name: dict[str, GitRepository] = {}
        for repo in repos:
            if (other := self._by_name.setdefault(repo.name, repo)) is not repo:
                raise ConfigError(f"{other.path} and {repo.path} are both named {repo.name}. Name each, as NAME=PATH.")
        self.names = ", ".join(self._by_name)

    def __iter__(self) -> Iterator[GitRepository]:
        return iter(self._by_name.values())

    def __len__(self) -> int:
        return len(self._by_name)

    def __contains__(self, name: str) -> bool:
        return name in self._by_name

    def named(self, name: str | None) -> GitRepository:
        if not name and len(self) == 1:
            return next(iter(self))
        if not name:
            raise SourceError("invalid", f"There are several repositories. Set repo to one of: {self.names}.")
        if name not in self:
            raise SourceError("not_found", f"No repository is named {shortened(name, 80)!r}. There are: {self.names}.")
        return self._by_name[name]

    def at_revisions(self, revs: Sequence[str]) -> dict[GitRepository, str]:
        """The revision asked for in each repository, from a list of REV or NAME=REV."""
        chosen: dict[GitRepository, str] = {}
        for spec in revs:
            name, _, rev = spec.rpartition("=")
            if not name and len(self) > 1:
                advice = f"Write it as NAME=REV, where NAME is one of: {self.names}."
                raise SourceError(
                    "invalid", f"The revision {shortened(rev, 80)!r} does not say its repository. {advice}"
                )
            repo = self.named(name.strip())
            if chosen.setdefault(repo, rev.strip()) != rev.strip():
                raise SourceError("invalid", f"Two revisions are given for {repo.name}. Give one.")
        return chosen


def configured_repositories(settings: Settings) -> Repositories | None:
    """None if there are none. Raises ConfigError."""
    specs = settings.repos
    if not specs and settings.mentions("TRIAGE_REPOS"):
        listed = settings.require("TRIAGE_REPOS", "a comma-separated list of [NAME=]PATH")
        specs = [spec.strip() for spec in listed.split(",") if spec.strip()] or [""]
    return Repositories([_open(spec, settings) for spec in specs]) if specs else None


def _open(spec: str, settings: Settings) -> GitRepository:
    named = None if Path(spec).is_dir() else _NAMED.fullmatch(spec)
    name, location = named.groups() if named else ("", spec)
    if not location:
        raise ConfigError("A repository's path is empty. Give it as PATH or NAME=PATH.")
    if "://" in location or location.startswith("git@"):  # not quoted back, since a URL may hold a token
        raise ConfigError("A repository is given as a URL. Clone it, and give the path of the clone.")
    # A shell does not expand the tilde in NAME=~/code.
    path = Path(re.sub(r"^~(?=/|$)", lambda _: settings.env.get("HOME", "~"), location))
    return GitRepository(name or _default_name(path), path, settings.env)


def _default_name(path: Path) -> str:
    top = path.resolve() if path.name in ("", "..") else path.absolute()
    return (top.parent.name if top.name == ".git" else top.name.removesuffix(".git")).replace("=", "-") or "repo"
