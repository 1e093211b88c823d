"""The Git server: read-only tools over the configured repositories."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

from servers.common.schema import Status
from servers.common.settings import Settings
from servers.common.text.redact import redact_code
from servers.git import schema
from servers.git.ranking.weight_files import configured_weights
from servers.git.repo.commits import read_commit
from servers.git.repo.git_dir import is_partial
from servers.git.repo.releases import read_releases
from servers.git.repo.repositories import Repositories, configured_repositories
from servers.git.repo.repository import GitRepository
from servers.git.tools import edits, history, read, search
from servers.hosting.service import Service

if TYPE_CHECKING:
    from servers.git.tools.diagnose import Diagnoser


def service(settings: Settings) -> Service | None:
    """None when no repository is configured. Raises ConfigError."""
    repos = configured_repositories(settings)
    if not repos:
        return None
    git = _GitTools(repos, settings)
    return Service(
        role="git",
        instructions=f"Read-only Git. Repositories: {repos.names}. Start with locate_fault, then find_commits.",
        tools={
            schema.LocateFault: lambda call: git.diagnoser.locate_fault(call),
            schema.FindCommits: lambda call: git.diagnoser.find_commits(call),
            schema.SearchCode: partial(search.search_code, repos),
            schema.ReadFile: partial(read.read_file, repos),
            schema.Blame: partial(history.blame_lines, repos),
            schema.History: partial(history.history, repos),
            schema.ShowCommit: partial(history.show_commit, repos),
            schema.CheckEdits: partial(edits.check_edits, repos),
        },
        status=git.status,
        close=git.close,
        scrub=redact_code,
    )


class _GitTools:
    def __init__(self, repos: Repositories, settings: Settings) -> None:
        self._repos = repos
        self._cache_dir = settings.cache_dir
        self._weights = configured_weights(settings)

    @cached_property
    def diagnoser(self) -> "Diagnoser":
        from servers.git.tools.diagnose import Diagnoser  # loads numpy, which reading a repository does not need

        return Diagnoser(self._repos, self._cache_dir, self._weights)

    async def status(self) -> Status:
        return Status(detail=" ".join([await _describe(repo) for repo in self._repos]))

    async def close(self) -> None:
        if diagnoser := vars(self).pop("diagnoser", None):
            diagnoser.close()
        for repo in self._repos:
            await repo.close()


async def _describe(repo: GitRepository) -> str:
    head = await read_commit(repo, await repo.resolve("HEAD"))
    releases = (await read_releases(repo)).series_of(None)
    latest = f"latest release {releases[-1].tag}" if releases else "no release tags"
    sentences = [f"{repo.name}: HEAD is {head.sha[:10]} of {head.date}, {latest}."]
    if repo.shallow_commits():
        sentences.append(history.shallow_clone_note(repo))
    if is_partial(repo.common_dir):
        advice = "Clone it again without --filter."
        sentences.append(f"Warning: {repo.name} is a partial clone, so older revisions may be unreadable. {advice}")
    return " ".join(sentences)
