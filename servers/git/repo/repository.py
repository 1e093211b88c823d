"""The only place that runs git. It reads objects, never the work tree, and lets no setting run a program."""

import asyncio
import os
import re
import shutil
import subprocess
from asyncio.subprocess import Process
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from servers.common.cache import Memo
from servers.common.deadline import still_working
from servers.common.errors import ConfigError, SourceError
from servers.common.text.strings import shortened
from servers.common.withheld import is_withheld
from servers.git.repo.git_dir import find_git_dir, is_partial

START_SECONDS = 10
STOP_SECONDS = 0.5
PIPE_BYTES = 1 << 20
FEW_OBJECTS = 64  # a larger read gets its own process, so that small ones do not wait while an index is built

_SETTINGS = {
    "core.bigFileThreshold": "2m",  # a larger file is not diffed
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.quotePath": "false",
    "color.ui": "never",
    "diff.orderFile": os.devnull,
    "diff.suppressBlankEmpty": "false",
    "i18n.logOutputEncoding": "UTF-8",
    "log.follow": "false",
    "log.showRoot": "true",
    "log.showSignature": "false",
}
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "none",  # stops a partial clone's fetch in versions that predate GIT_NO_LAZY_FETCH
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_FLUSH": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "LC_ALL": "C.UTF-8",
    "GIT_CONFIG_COUNT": str(len(_SETTINGS)),
    **{f"GIT_CONFIG_KEY_{number}": key for number, key in enumerate(_SETTINGS)},
    **{f"GIT_CONFIG_VALUE_{number}": value for number, value in enumerate(_SETTINGS.values())},
}
_NO_DIFF_PROGRAMS = ("--no-ext-diff", "--no-textconv")
_SAFE_OPTIONS = {
    "blame": ("--no-textconv", "--no-ignore-revs-file"),
    "grep": ("--no-textconv", "--no-recurse-submodules", "--no-color"),
    "log": _NO_DIFF_PROGRAMS,
}
_DIFF_OPTIONS = (
    *_NO_DIFF_PROGRAMS, "--stdin", "--always", "--root", "--diff-merges=first-parent", "-M", "-l200", "--raw",
    "--patch", "--full-index",
)  # fmt: skip
_LACKS_OBJECT = re.compile(rb"(?:unable to|cannot|could not) read|bad (?:tree )?object|not a tree", re.IGNORECASE)
_END = b"end\n"  # cannot be a line of a patch, which always starts with a sign or a space
# Without ":" and "{", a revision can neither name a file nor search the unredacted messages.
_REVISION = re.compile(r"(?!-)(?!.*\.\.)[^\x00-\x20\x7f:{}\\?*\[\ud800-\udfff]{1,255}")


class PartialClone(SourceError):
    """The answer needs an object that the clone left on its remote."""


class LostObject(SourceError):
    """The answer needs an object that is gone, as in a mirror that left out its largest files."""


class TreeEntry(NamedTuple):
    path: str
    oid: str
    size: int


class GitObject(NamedTuple):
    oid: str
    kind: str
    content: bytes


def decode(output: bytes) -> str:
    return output.decode("utf-8-sig", "replace")


class GitRepository:
    def __init__(self, name: str, path: Path, env: Mapping[str, str]) -> None:
        """Raises ConfigError unless `path` is the top of a repository, bare or not, that has a commit."""
        self.name = name
        self.path = path
        program = shutil.which("git", path=env.get("PATH"))
        if not program:
            raise ConfigError("The git program was not found. Install Git and put it on PATH.")
        self._git_dir = find_git_dir(path)
        # Naming the directory skips git's check of its owner, which a CI job or a container would fail.
        self._git = (os.fspath(Path(program).absolute()), f"--git-dir={self._git_dir}")
        self._env = _ENVIRONMENT | {key: env[key] for key in ("PATH", "SYSTEMROOT") if key in env}
        self.common_dir = self._check()  # shared by all of a repository's work trees
        # By command: the process, and the shallow boundary that it read when it started.
        self._long_lived: dict[str, tuple[Process, frozenset[str]]] = {}
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._shallow: frozenset[str] | None = None
        self._trees: Memo[list[TreeEntry]] = Memo(4)

    def _check(self) -> Path:
        """Checks that git can read the repository, and returns its common directory."""
        command = (*self._git, "rev-parse", "--git-common-dir", "--quiet", "--verify", "HEAD^{commit}")
        try:
            done = subprocess.run(
                command, env=self._env, stdin=subprocess.DEVNULL, capture_output=True, timeout=START_SECONDS
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise ConfigError(f"git did not run on {self.path} ({type(error).__name__}). Check both.") from None
        if not done.stdout:
            raise ConfigError(
                f"git cannot read {self.path} ({_last_error_line(done.stderr)}). Repair it or clone it again."
            )
        if done.returncode:
            raise ConfigError(f"{self.path} has no commits on its current branch. Commit, or point HEAD at a branch.")
        return Path(os.fsdecode(done.stdout.splitlines()[0])).resolve()

    async def run(self, command: str, *args: str, stdin: bytes = b"", limit: int | None = None) -> bytes:
        """A git command's output. With `limit`, git is stopped once it has written more bytes than that.

        Pass revisions as SHAs, from `resolve`, and paths after "--".
        """
        output = bytearray()
        async with self._process(command, *_SAFE_OPTIONS.get(command, ()), *args) as process:
            assert process.stdin and process.stdout and process.stderr
            process.stdin.write(stdin)
            process.stdin.close()
            while chunk := await process.stdout.read(PIPE_BYTES):
                output += chunk
                still_working()
                if limit is not None and len(output) > limit:
                    return bytes(output)
            stderr = await process.stderr.read()
            status = await process.wait()
            if status and (stderr or (command, status) != ("grep", 1)):  # grep exits with 1 for "no match"
                raise self._failure(command, stderr)
        return bytes(output)

    async def resolve(self, rev: str) -> str:
        """The SHA of the commit that `rev` names now. Raises SourceError."""
        if not _REVISION.fullmatch(rev):
            raise SourceError(
                "invalid", f"{shortened(rev, 80)!r} is not a revision. Give a tag, a branch or a commit SHA."
            )
        # A fresh clone has only its default branch; the others are under the remote's name.
        for name in (rev, f"refs/remotes/origin/{rev}"):
            if found := await self.read_object(f"{name}^{{commit}}"):
                return found.oid
        if rev == "HEAD":
            advice = "Check that it is still there, and on a branch with commits."
            raise SourceError("unavailable", f"{self.name} can no longer be read. {advice}")
        fetch = "git fetch --unshallow --tags" if self.shallow_commits() else "git fetch --tags"
        raise SourceError("not_found", f"{self.name} has no revision {rev!r}. Check its spelling, or run `{fetch}`.")

    async def tree(self, sha: str) -> list[TreeEntry]:
        """The regular files of a commit, in path order: no symbolic links, submodules or withheld files."""

        async def list_files() -> list[TreeEntry]:
            files = []
            for row in decode(await self.run("ls-tree", "-r", "-l", "-z", "--full-tree", sha)).split("\0")[:-1]:
                details, _, path = row.partition("\t")
                mode, _, oid, size = details.split()
                if not mode.startswith("100") or is_withheld(path):
                    continue
                if size.isdigit():
                    files.append(TreeEntry(path, oid, int(size)))
                elif is_partial(self.common_dir):
                    raise self._partial_clone()
            return files

        return await self._trees.get(sha, list_files)

    async def read_blobs(self, oids: Sequence[str]) -> list[bytes]:
        """The contents, in the order asked. All are held in memory, so ask for a large tree in parts."""
        objects = await self.read_objects(oids)
        lacks_one = any(not found and oid.strip("0") for oid, found in zip(oids, objects, strict=True))
        if lacks_one and is_partial(self.common_dir):
            raise self._partial_clone()
        return [found.content if found else b"" for found in objects]

    async def read_file(self, sha: str, path: str) -> bytes | None:
        """None if the commit has no such file, or it is withheld."""
        found = None if is_withheld(path) or re.search("[\n\r\0]", path) else await self.read_object(f"{sha}:{path}")
        return found.content if found and found.kind == "blob" else None

    async def read_object(self, name: str) -> GitObject | None:
        return (await self.read_objects([name]))[0]

    async def read_objects(self, names: Sequence[str]) -> list[GitObject | None]:
        if not names:
            return []
        open_process = self._process if len(names) > FEW_OBJECTS else self._long_lived_process
        async with open_process("cat-file", "--batch") as process:
            objects = await self._cat_file(process, names)
        missing_files = [name for name, found in zip(names, objects, strict=True) if not found and ":" in name]
        if missing_files and is_partial(self.common_dir):
            await self._check_absent(missing_files)
        return objects

    async def _check_absent(self, files: Sequence[str]) -> None:
        """Most versions of git say "missing" both of a SHA:PATH that does not exist and of one left on the remote."""
        for sha, _, path in (file.partition(":") for file in files):
            listed = await self.run("ls-tree", "--full-tree", sha, "--", path)
            if listed and not listed.startswith(b"160000"):  # a submodule
                raise self._partial_clone()

    async def diff_tree(self, shas: Sequence[str], paths: Sequence[str], limit: int) -> bytes:
        """Each commit's SHA, changed files and patch against its first parent. Stops soon after `limit` bytes."""
        request = "".join(f"{sha}\n" for sha in shas).encode()
        if paths:
            return await self.run("diff-tree", *_DIFF_OPTIONS, "--", *paths, stdin=request, limit=limit)
        output = bytearray()
        async with self._long_lived_process("diff-tree", *_DIFF_OPTIONS) as process:
            assert process.stdin and process.stdout and process.stderr
            process.stdin.write(request + _END)  # git echoes a line that is no SHA
            while not output.endswith(b"\n" + _END):
                if len(output) > limit:
                    await self._stop_long_lived("diff-tree")
                    return bytes(output)
                if not (chunk := await process.stdout.read(PIPE_BYTES)):
                    raise self._failure("diff-tree", await process.stderr.read())
                output += chunk
                still_working()
        return bytes(output[: -len(_END)])

    async def _cat_file(self, process: Process, names: Sequence[str]) -> list[GitObject | None]:
        assert process.stdin and process.stdout and process.stderr
        process.stdin.write("".join(f"{name}\n" for name in names).encode(errors="replace"))
        objects: list[GitObject | None] = []
        try:
            for _ in names:
                header = (await process.stdout.readuntil()).split()
                if header[-1].isdigit():
                    content = await process.stdout.readexactly(int(header[2]) + 1)
                    objects.append(GitObject(header[0].decode(), header[1].decode(), content[:-1]))
                    still_working()
                else:
                    objects.append(None)
        except asyncio.IncompleteReadError:
            raise self._failure("cat-file", await process.stderr.read()) from None
        return objects

    def shallow_commits(self) -> frozenset[str]:
        """The commits whose parents a shallow clone lacks. Empty for a full clone."""
        if self._shallow is None:
            try:
                self._shallow = frozenset((self.common_dir / "shallow").read_text().split())
            except FileNotFoundError:
                self._shallow = frozenset()
            # Every cached call needs this, so the file is read once for each turn of the event loop.
            asyncio.get_running_loop().call_soon(setattr, self, "_shallow", None)
        return self._shallow

    async def close(self) -> None:
        """Ends the long-lived processes. A later question starts them again."""
        for command, lock in list(self._locks.items()):
            async with lock:
                await self._stop_long_lived(command)

    @asynccontextmanager
    async def _long_lived_process(self, command: str, *args: str) -> AsyncIterator[Process]:
        """Exclusive use of a process that is kept running, since starting git costs more than most answers do."""
        async with self._locks[command]:
            process, known = self._long_lived.get(command, (None, None))
            shallow = self.shallow_commits()
            if not process or process.returncode is not None or known != shallow:
                await self._stop_long_lived(command)
                process = await self._start(command, *args)
                self._long_lived[command] = process, shallow
            try:
                yield process
            except BaseException:  # half an answer is still in the pipe
                await self._stop_long_lived(command)
                raise

    async def _stop_long_lived(self, command: str) -> None:
        if running := self._long_lived.pop(command, None):
            await _stop(running[0])

    async def _start(self, *args: str) -> Process:
        pipe = subprocess.PIPE
        try:
            # If the event loop shuts down just now, asyncio waits for ever for pipes that it never connected.
            async with asyncio.timeout(START_SECONDS):
                return await asyncio.create_subprocess_exec(
                    *self._git, *args, cwd=self.common_dir, env=self._env, stdin=pipe, stdout=pipe, stderr=pipe,
                    limit=PIPE_BYTES,
                    start_new_session=True,  # or Ctrl-C would kill git under a call that is allowed to finish
                )  # fmt: skip
        except OSError as error:
            advice = "Check that the repository is still there."
            cause = error.strerror or "it timed out"
            raise SourceError("unavailable", f"git did not start in {self.name} ({cause}). {advice}") from None

    @asynccontextmanager
    async def _process(self, *args: str) -> AsyncIterator[Process]:
        process = await self._start(*args)
        try:
            yield process
        finally:
            await _stop(process)

    def _partial_clone(self) -> PartialClone:
        advice = "Clone it again without --filter."
        return PartialClone("unavailable", f"{self.name} is a partial clone that lacks the files needed. {advice}")

    def _failure(self, command: str, stderr: bytes) -> SourceError:
        lacks_object = _LACKS_OBJECT.search(stderr)
        if b"promisor" in stderr or b"lazy fetch" in stderr or (lacks_object and is_partial(self.common_dir)):
            return self._partial_clone()
        advice = "Check the repository with `git fsck`."
        failure = LostObject if lacks_object else SourceError
        return failure("unavailable", f"git {command} failed in {self.name} ({_last_error_line(stderr)}). {advice}")


def _last_error_line(stderr: bytes) -> str:
    lines = decode(stderr).strip().splitlines() or ["no message"]
    return shortened(lines[-1].removeprefix("fatal: "), 200)


async def _stop(process: Process) -> None:
    if process.returncode is None:
        with suppress(ProcessLookupError):
            process.kill()
    assert process.stdin
    process.stdin.close()
    with suppress(TimeoutError):  # a wrapper script's child may hold the pipes open
        async with asyncio.timeout(STOP_SECONDS):
            await process.communicate()  # they close only once they are drained
