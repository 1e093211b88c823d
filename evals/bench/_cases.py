"""Real bug reports with their real fixes, and repositories in which those fixes have not happened yet."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel


class KnownFix(BaseModel):
    customer_rev: str
    head_fixed: str
    head_unfixed: str
    fix_commits: list[str]


class BugCase(BaseModel):
    id: str
    repo: str  # OWNER/NAME
    language: str
    base_commit: str
    title: str
    body: str
    gold_files: list[str]
    gold_functions: list[str] | None = None  # PATH::NAME
    introduced_by: list[str] | None = None
    fix: KnownFix | None = None

    def clone(self, clones: Path) -> Path:
        return clones / self.repo.replace("/", "__")


def load_cases(path: Path) -> list[BugCase]:
    return [BugCase.model_validate_json(line) for line in path.read_bytes().splitlines() if line.strip()]


@contextmanager
def scratch_repository(clones: Path, case: BugCase, head: str, *, tags: bool = False) -> Iterator[Path]:
    """A bare repository that borrows the clone's objects and has one branch, so that it cannot see the answer.

    With `tags`, it also has the clone's tags that `head` descends from.
    """
    objects = _git(case.clone(clones), "rev-parse", "--path-format=absolute", "--git-path", "objects")
    with tempfile.TemporaryDirectory(prefix="triage-case-") as folder:
        path = Path(folder, case.repo.partition("/")[2])
        _git(Path(folder), "init", "--bare", "--template=", "--initial-branch=main", path.name)
        (path / "objects/info/alternates").write_text(f"{objects}\n")
        (path / "refs/heads/main").write_text(f"{head}\n")
        if tags:
            listing = _git(case.clone(clones), "tag", f"--merged={head}", "--format=%(objectname) %(refname)")
            (path / "packed-refs").write_text(f"{listing}\n" if listing else "")
        yield path


def _git(folder: Path, *arguments: str) -> str:
    return subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True, text=True).stdout.strip()
