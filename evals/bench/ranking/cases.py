"""Real bug reports with their real fixes, and repositories in which those fixes have not happened yet."""

import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, date, datetime, time
from functools import cache
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from servers.common.errors import ConfigError
from servers.common.settings import Settings
from servers.common.usage import UsageParser


class KnownFix(BaseModel):
    """Revisions around a case's fix: the customer's, a later one that has the fix, and a later one that lacks it."""

    customer_rev: str
    head_fixed: str
    head_unfixed: str
    fix_commits: list[str] = Field(min_length=1)


class Translation(BaseModel):
    title: str
    body: str


class BugCase(BaseModel):
    id: str
    repo: str  # OWNER/NAME
    language: str = ""  # of the code
    base_commit: str
    title: str
    body: str
    gold_files: list[str]
    gold_functions: list[str] | None = None  # PATH::NAME
    introduced_by: list[str] | None = None
    fix: KnownFix | None = None
    # The rest describes a customer's ticket about an application.
    translated: Translation | None = None
    customer_tag: str | None = None  # of the version that the ticket names
    reported_on: date | None = None
    fix_commit: str | None = None
    later_commit: str | None = None  # a HEAD that has the fix

    @property
    def opened(self) -> datetime | None:
        """The ticket's time. The dates are approximate, so a ticket that names a version is given none."""
        if self.customer_tag or not self.reported_on:
            return None
        return datetime.combine(self.reported_on, time(12), UTC)

    @property
    def has_fix(self) -> bool:
        return bool(self.fix or (self.fix_commit and self.later_commit))

    def commits(self) -> list[str]:
        """The commits that fitting reads from the clone."""
        if not self.fix:
            return [sha for sha in (self.base_commit, self.fix_commit, self.later_commit) if sha]
        return [
            self.base_commit,
            self.fix.customer_rev,
            self.fix.head_fixed,
            self.fix.head_unfixed,
            self.fix.fix_commits[0],
        ]

    def clone(self, clones: Path) -> Path:
        return clones / self.repo.replace("/", "__")


def case_parser(command: str, description: str | None) -> UsageParser:
    """A parser for a command that takes CASES and CLONES."""
    parser = UsageParser(prog=f"python -m evals {command}", description=description)
    parser.add_argument("cases", type=Path, help="JSON lines: reports, with their fixes")
    parser.add_argument("clones", type=Path, help="a folder with a clone named OWNER__NAME for each repository")
    return parser


def load_cases(path: Path) -> list[BugCase]:
    cases = []
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").split("\n"), 1):
        try:
            if line.strip():
                cases.append(BugCase.model_validate_json(line))
        except ValidationError as error:
            first = error.errors()[0]
            problem = ": ".join([*map(str, first["loc"]), first["msg"]])
            raise ConfigError(
                f"Line {number} of {path} is not a case ({problem}). See docs/reference/weights.md."
            ) from None
    return cases


def with_fixes(cases: Sequence[BugCase]) -> list[tuple[BugCase, KnownFix]]:
    return [(case, case.fix) for case in cases if case.fix]


def git_only_settings(*repos: Path) -> Settings:
    """Leaves out the rest of the environment, so that no ticket source or model is reached."""
    env = {name: os.environ[name] for name in ("PATH", "TRIAGE_CACHE_DIR", "TRIAGE_WEIGHTS") if name in os.environ}
    return Settings(env=env, repos=[str(repo) for repo in repos])


@contextmanager
def scratch_repository(clones: Path, case: BugCase, head: str) -> Iterator[Path]:
    """A bare repository that borrows the clone's objects and has one branch, so that it cannot see the answer."""
    objects = _git(case.clone(clones), "rev-parse", "--path-format=absolute", "--git-path", "objects")
    with tempfile.TemporaryDirectory(prefix="triage-case-") as folder:
        path = Path(folder, case.repo.partition("/")[2])
        _git(Path(folder), "init", "--bare", "--template=", "--initial-branch=main", path.name)
        (path / "objects/info/alternates").write_text(f"{objects}\n")
        (path / "refs/heads/main").write_text(f"{head}\n")
        yield path


def rewind(path: Path, clones: Path, case: BugCase, head: str) -> None:
    """Moves a scratch repository to `head`, with the tags that existed then, on any branch."""
    clone = case.clone(clones)
    now = int(_git(clone, "log", "-1", "--format=%ct", head))
    # A rebase gives several commits the same time, so of the tags of that second only HEAD's own are kept.
    kept = {case.customer_tag, *_git(clone, "tag", f"--points-at={head}").split()}
    tags = [line for made, line in _dated_tags(clone) if made < now or line.partition(" refs/tags/")[2] in kept]
    (path / "refs/heads/main").write_text(f"{head}\n")
    (path / "packed-refs").write_text("".join(f"{line}\n" for line in tags))


@cache
def _dated_tags(clone: Path) -> list[tuple[int, str]]:
    """The time of each tag's commit, and its line in packed-refs."""
    listing = _git(clone, "tag", "--format=%(committerdate:unix)%(*committerdate:unix),%(objectname) %(refname)")
    rows = (row.partition(",") for row in listing.splitlines())
    return [(int(made), line) for made, _, line in rows if made]


def _git(folder: Path, *arguments: str) -> str:
    return subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True, text=True).stdout.strip()
