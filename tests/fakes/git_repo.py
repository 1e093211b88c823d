"""Small real repositories, and the Git server over them."""

import os
import subprocess
from contextlib import asynccontextmanager

from agent.connect.connection import in_process
from servers.common.settings import Settings
from servers.git.server import service
from servers.hosting.protocol import mcp_server

DAY = 86_400


class GitRepo:
    """Each commit is a day after the last, from 2024-01-02."""

    def __init__(self, path):
        self.path = path
        self.time = 1_704_110_400
        path.mkdir(parents=True, exist_ok=True)
        if not (path / ".git").exists():
            self.git("init", "--template=", "--initial-branch=main")

    def git(self, *args, author="Ada Example"):
        person = {"NAME": author, "EMAIL": f"{author.split()[0].lower()}@example.com", "DATE": f"{self.time} +0000"}
        env = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in person.items()}
        env |= {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        command = ["git", "-c", "maintenance.auto=false", *map(str, args)]
        return subprocess.run(
            command, cwd=self.path, env=env, check=True, capture_output=True, text=True
        ).stdout.strip()

    def commit(self, message, files=None, *, tag=None, author="Ada Example"):
        """A file's value is its content, None to delete it, or a pair of texts to replace one with the other."""
        for name, content in (files or {}).items():
            file = self.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, tuple):
                assert content[0] in file.read_text()
                content = file.read_text().replace(*content)
            if content is None:
                file.unlink()
            else:
                file.write_bytes(content.encode() if isinstance(content, str) else content)
        self.git("add", "--all")
        return self.step("commit", "--allow-empty", "-m", message, tag=tag, author=author)

    def step(self, *args, tag=None, author="Ada Example"):
        """Runs a command that makes a commit."""
        self.time += DAY
        self.git(*args, author=author)
        if tag:
            self.git("tag", "-a", "-m", tag, tag)
        return self.git("rev-parse", "HEAD")

    def clone(self, path, *options):
        self.git("clone", *options, self.path.as_uri(), path)
        return path


def git_settings(*repos, **env):
    env = {"PATH": os.environ["PATH"], "TRIAGE_CACHE_DIR": os.environ["TRIAGE_CACHE_DIR"]} | env
    return Settings(env=env, repos=[str(getattr(repo, "path", repo)) for repo in repos])


@asynccontextmanager
async def git_server(*repos):
    async with in_process("git", mcp_server(service(git_settings(*repos)))) as server:
        yield server
