import os

import pytest

from servers.git.ranking.files.locator import Locator
from servers.git.ranking.weight_files import shipped_weights
from servers.git.repo.repository import GitRepository
from servers.git.schema import LocateFault


@pytest.fixture
async def opened():
    """Opens a GitRepo or a path, and gives it with its HEAD."""
    repos = []

    async def open_repo(source):
        path = getattr(source, "path", source)
        repos.append(repo := GitRepository(path.name, path, os.environ))
        return repo, await repo.resolve("HEAD")

    yield open_repo
    for repo in repos:
        await repo.close()


@pytest.fixture
def locate(opened, tmp_path):
    """Each call stands for a new process: only the cache on disk is shared."""

    async def ask(*repos, title="", report="", frames=()):
        locator = Locator(tmp_path / "cache", shipped_weights())
        try:
            call = LocateFault(title=title, report=report, frames=list(frames))
            return await locator.locate([await opened(repo) for repo in repos], call, 10)
        finally:
            locator.close()

    return ask
