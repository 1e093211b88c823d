"""Builds a Git repository from a list of commits. The same list gives the same SHAs on every machine."""

import os
import re
import subprocess
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic import AwareDatetime, BaseModel, Field

from servers.common.errors import ConfigError

FIRST_DATE = datetime(2026, 1, 5, 9, tzinfo=UTC)
_REF = r"^\w[\w./@+-]*$"
_SHA_OF = re.compile(r"\{sha:([\w-]+)\}")


class Edit(BaseModel, extra="forbid"):
    """Replaces every `old` in the files that match `path`, which may hold a `*`."""

    path: str
    old: str
    new: str


class CommitSpec(BaseModel, extra="forbid"):
    message: str
    name: str | None = None  # a later commit's message or file may then hold {sha:NAME}
    author: str = Field("Demo Developer <developer@tallywick.example>", pattern=r"^[^<>\n]+ <[^<>\n]*>$")
    date: AwareDatetime | None = None  # an hour after the one before, if left out
    write: dict[str, str] = {}
    edit: list[Edit] = []
    symlinks: dict[str, str] = {}  # path: target
    delete: list[str] = []
    tag: str | None = Field(None, pattern=_REF)
    branch: str = Field("main", pattern=_REF)
    start: str | None = None  # the parent's tag, name or branch; else the branch's last commit, or main's


def build_repository(commits: Sequence[CommitSpec], folder: Path) -> dict[str, str]:
    """Make a bare repository of these commits. Returns the SHA of each named commit."""
    # The user's own Git settings (hooks, templates, hash format, GIT_DIR) must not reach it.
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    init = ["git", "init", "--quiet", "--bare", "--template=", "--initial-branch=main", "--object-format=sha1"]
    try:
        subprocess.run([*init, "--", folder], env=env, check=True, capture_output=True)
    except (FileNotFoundError, subprocess.CalledProcessError):
        raise ConfigError("Git could not make a repository. Install Git 2.29 or later, on the PATH.") from None

    shas: dict[str, str] = {}
    known: dict[str | None, tuple[int, dict[str, str]]] = {}  # a tag, name or branch: its mark and its files
    date = FIRST_DATE
    command = ["git", "-c", "fastimport.unpackLimit=0", "fast-import", "--quiet"]
    with subprocess.Popen(command, cwd=folder, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as git:
        assert git.stdin and git.stdout
        for mark, commit in enumerate(commits, 1):
            date = commit.date or date + timedelta(hours=1)
            if commit.start and commit.start not in known:
                raise ConfigError(
                    f"Commit {commit.message!r} starts at {commit.start}, which no earlier one is called."
                )
            parent, before = known.get(commit.start or commit.branch) or known.get("main", (0, {}))
            files = _files_after(commit, before)
            known |= {name: (mark, files) for name in (commit.branch, commit.tag, commit.name) if name}
            written = {path: text for path, text in files.items() if before.get(path) != text}
            git.stdin.write(_commands(commit, mark, parent, date, written, shas))
            if commit.name:
                git.stdin.write(b"get-mark :%d\n" % mark)
                git.stdin.flush()
                shas[commit.name] = git.stdout.readline().decode().strip()
    if git.returncode:
        raise ConfigError("Git refused the commits. Check their paths and tags.")
    return shas


def _files_after(commit: CommitSpec, before: dict[str, str]) -> dict[str, str]:
    files = before | commit.write | commit.symlinks
    for edit in commit.edit:
        paths = [path for path, text in files.items() if fnmatchcase(path, edit.path) and edit.old in text]
        if not paths:
            raise ConfigError(f"Commit {commit.message!r} edits {edit.path}, which does not hold {edit.old!r}.")
        files.update({path: files[path].replace(edit.old, edit.new) for path in paths})
    for path in commit.delete:
        if files.pop(path, None) is None:
            raise ConfigError(f"Commit {commit.message!r} deletes {path}, which does not exist.")
    return files


def _commands(
    commit: CommitSpec, mark: int, parent: int, date: datetime, written: dict[str, str], shas: dict[str, str]
) -> bytes:
    def data(text: str) -> str:
        text = _SHA_OF.sub(lambda found: shas.get(found[1], found[0]), text)
        return f"data {len(text.encode())}\n{text}"

    def quoted(path: str) -> str:
        return '"' + "".join(f"\\{byte:03o}" for byte in path.encode()) + '"'

    who = f"{commit.author} {date.timestamp():.0f} {date:%z}"
    lines = [f"commit refs/heads/{commit.branch}", f"mark :{mark}", f"committer {who}"]
    lines.append(data(commit.message.rstrip() + "\n"))
    if parent:
        lines.append(f"from :{parent}")
    for path, text in written.items():
        lines += [f"M {120000 if path in commit.symlinks else 100644} inline {quoted(path)}", data(text)]
    lines += [f"D {quoted(path)}" for path in commit.delete]
    if commit.tag:
        lines += ["", f"tag {commit.tag}", f"from :{mark}", f"tagger {who}", data(f"{commit.tag}\n")]
    return "\n".join([*lines, ""]).encode()
