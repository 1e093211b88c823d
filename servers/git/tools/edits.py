"""check_edits: turns proposed edits into a checked diff, in memory. Nothing is written or run.

Edits apply to the redacted text, so that they can neither guess a secret nor put one in the diff.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import partial

from servers.common.concurrency import unblocking
from servers.common.errors import SourceError
from servers.common.text.clean import printable
from servers.common.text.redact import redact_code
from servers.git import schema
from servers.git.repo.repositories import Repositories
from servers.git.repo.repository import GitRepository
from servers.git.repo.revisions import resolve
from servers.git.tools.arguments import checked_path
from servers.git.tools.file_text import LARGEST_PARSED_BYTES, MOST_CHARACTERS, THREAD_CHARACTERS, file_lines
from servers.git.tools.syntax import has_parser, parse_failure

MOST_EDITS = 20
CONTEXT_LINES = (3, 2, 1)  # fewer where a redacted value is near; git apply needs at least one

# What a push or a commit runs, with the team's credentials.
_AUTOMATION = re.compile(
    r"""(?:^|/)(?:
        \.(?:git|github|gitlab|gitea|forgejo|circleci|buildkite|ci|teamcity|woodpecker|semaphore|tekton|azure-pipelines
            |azuredevops|husky|githooks)(?:/|\Z)
        | (?:[^/]*\.)?(?:gitlab-ci|travis|drone|woodpecker|cirrus|appveyor|azure-pipelines|bitbucket-pipelines
            |cloudbuild|buildspec|codemagic|bitrise|pre-commit-config|lefthook)(?:[._-][^/]*)?\.(?:ya?ml|json|star)\Z
        | (?:[^/]*\.)?Jenkinsfile[^/]*\Z | \.git(?:modules|attributes)\Z | CODEOWNERS\Z
    ) | ^ci/""",
    re.VERBOSE | re.IGNORECASE,
)
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


@dataclass
class _EditedFile:
    path: str
    before: str  # redacted, with line feeds alone
    after: str
    is_new: bool = False
    altered: set[int] = field(default_factory=set)  # the indexes of lines that are not shown as Git has them
    crlf: set[int] = field(default_factory=set)  # the indexes of lines that end in a carriage return


@dataclass
class _FileDiff:
    lines: list[tuple[str, bool]] = field(default_factory=list)  # each with whether it ends in a carriage return
    old_blocks: list[str] = field(default_factory=list)  # what each hunk needs to find


def runs_automatically(path: str) -> bool:
    return _AUTOMATION.search(path) is not None


async def check_edits(repos: Repositories, call: schema.CheckEdits) -> schema.CheckedEdits:
    if not 0 < len(call.edits) <= MOST_EDITS or sum(len(edit.old + edit.new) for edit in call.edits) > MOST_CHARACTERS:
        raise SourceError("invalid", f"Give 1 to {MOST_EDITS} edits, of {MOST_CHARACTERS:,} characters in all at most.")
    repo = repos.named(call.repo)
    sha, head = await resolve(repo, call.rev), await repo.resolve("HEAD")
    files = [file for file in await _applied(repo, sha, call.edits) if file.after != file.before]
    if not files:
        raise SourceError("invalid", "The edits change nothing.")

    checks, lines, stale = ["each edit matches once"], [], []
    for file in files:
        checks.append(await unblocking(partial(_syntax_check, file), small=len(file.after) <= THREAD_CHARACTERS))
        file_diff = await unblocking(partial(_diff_of, file), small=len(file.after) <= THREAD_CHARACTERS)
        lines += file_diff.lines
        if head != sha and not await _applies_at(repo, head, file, file_diff):
            stale.append(file.path)
    checks.append(f"does not apply at HEAD, where {', '.join(stale)} has changed" if stale else "applies at HEAD")

    diff = "".join(f"{line}\n" for line, _ in lines)
    if redact_code(diff) != diff:
        raise SourceError("invalid", "The new text holds a secret, an address or an invisible character. Leave it out.")
    crlf_lines = [number for number, (_, crlf) in enumerate(lines, 1) if crlf]
    return schema.CheckedEdits(repo=repo.name, rev=sha, diff=diff, checks=checks, crlf_lines=crlf_lines)


async def _applied(repo: GitRepository, sha: str, edits: Sequence[schema.FileEdit]) -> list[_EditedFile]:
    """Each edit applies to the result of those before it."""
    files: dict[str, _EditedFile] = {}
    for number, edit in enumerate(edits, 1):
        path = _editable_path(edit.path)
        old, new = edit.old.replace("\r\n", "\n"), edit.new.replace("\r\n", "\n")
        if path not in files:
            files[path] = (
                await _existing_file(repo, sha, path) if old else await _new_file(repo, sha, path, list(files))
            )
        file = files[path]
        first = file.after.find(old)
        if first < 0:
            advice = "Copy it exactly, with its indentation and without line numbers."
            raise SourceError("invalid", f"Edit {number}: old is not in {path}. {advice}")
        if file.after.rfind(old) != first:
            raise SourceError("invalid", f"Edit {number}: old is in {path} more than once. Add the lines around it.")
        file.after = file.after.replace(old, new)
    return list(files.values())


def _editable_path(given: str) -> str:
    path = checked_path(given)
    if not path or not path.isprintable() or printable(path) != path or re.search(r'"| (?:/|\Z)', path):
        raise SourceError("invalid", "A diff cannot name that path. Describe the change in words.")
    if runs_automatically(path):
        raise SourceError("denied", f"{path} configures CI or Git, so it is not edited. Describe the change in words.")
    return path


async def _existing_file(repo: GitRepository, sha: str, path: str) -> _EditedFile:
    shown = await file_lines(repo, sha, path)
    entry = next((each for each in await repo.tree(sha) if each.path == path), None)
    if entry is None or entry.size > LARGEST_PARSED_BYTES:
        raise SourceError("invalid", f"{path} is a link, or over {LARGEST_PARSED_BYTES >> 20} MB. Edit another file.")
    stored = (await repo.read_blobs([entry.oid]))[0].decode(errors="surrogateescape")
    text = "\n".join(shown) + ("\n" if stored.endswith("\n") else "")
    file = _EditedFile(path, text, text)
    for index, (stored_line, shown_line) in enumerate(zip(stored.split("\n"), shown, strict=False)):
        if stored_line.endswith("\r"):
            file.crlf.add(index)
        if stored_line.removesuffix("\r") != shown_line:
            file.altered.add(index)
    return file


async def _new_file(repo: GitRepository, sha: str, path: str, edited: Sequence[str]) -> _EditedFile:
    clashes = any(f"{path}/".startswith(f"{other}/") or other.startswith(f"{path}/") for other in edited)
    if clashes or not await _is_free(repo, sha, path):
        raise SourceError("invalid", f"{path} cannot be created, as something is in its place. To change it, give old.")
    return _EditedFile(path, "", "", is_new=True)


async def _is_free(repo: GitRepository, sha: str, path: str) -> bool:
    """True if nothing has this path, and no file or link has the name of one of its folders."""
    parts = path.split("/")
    *folders, own = await repo.read_objects([f"{sha}:{'/'.join(parts[: end + 1])}" for end in range(len(parts))])
    return own is None and all(folder is None or folder.kind == "tree" for folder in folders)


def _syntax_check(file: _EditedFile) -> str:
    if not has_parser(file.path):
        return f"{file.path} was not parsed: there is no parser for it"
    if not (failure := parse_failure(file.path, file.after)):
        return f"{file.path} parses"
    if not file.is_new and parse_failure(file.path, file.before):
        return f"{file.path} was not parsed: the parser fails on it even unedited"
    raise SourceError("invalid", f"After the edits, {file.path} does not parse: {failure}.")


def _diff_of(file: _EditedFile) -> _FileDiff:
    old, new = _LINE.findall(file.before), _LINE.findall(file.after)
    for context in CONTEXT_LINES:
        hunks = list(SequenceMatcher(None, old, new).get_grouped_opcodes(context))
        spans = [range(hunk[0][1], hunk[-1][2]) for hunk in hunks]
        if all(map(file.altered.isdisjoint, spans)):
            break
    else:
        cause = "a line with a redacted value or a character that cannot be shown"
        raise SourceError("invalid", f"An edit of {file.path} is on or beside {cause}. Describe that change in words.")

    diff = _FileDiff(old_blocks=["".join(old[span.start : span.stop]) for span in spans])
    diff.lines += [("--- /dev/null" if file.is_new else f"--- a/{file.path}", False), (f"+++ b/{file.path}", False)]
    mostly_crlf = 2 * len(file.crlf) > len(old)
    for hunk, span in zip(hunks, spans, strict=True):
        diff.lines.append((f"@@ -{_extent(span)} +{_extent(range(hunk[0][3], hunk[-1][4]))} @@", False))
        for action, old_start, old_end, new_start, new_end in hunk:
            for index in range(old_start, old_end):
                diff.lines += _diff_lines(" " if action == "equal" else "-", old[index], index in file.crlf)
            for line in [] if action == "equal" else new[new_start:new_end]:
                diff.lines += _diff_lines("+", line, mostly_crlf and line.endswith("\n"))
    return diff


def _extent(span: range) -> str:
    return f"{span.start + 1 if span else span.start},{len(span)}"


def _diff_lines(sign: str, line: str, crlf: bool) -> Iterator[tuple[str, bool]]:
    yield sign + line.removesuffix("\n"), crlf
    if not line.endswith("\n"):
        yield "\\ No newline at end of file", False


async def _applies_at(repo: GitRepository, sha: str, file: _EditedFile, diff: _FileDiff) -> bool:
    if file.is_new:
        return await _is_free(repo, sha, file.path)
    try:
        later = await _existing_file(repo, sha, file.path)
    except SourceError:
        return False
    first, last = diff.old_blocks[0], diff.old_blocks[-1]
    # git apply holds a hunk at the start or the end of a file to that place.
    moved_from_start = file.before.startswith(first) and not later.before.startswith(first)
    moved_from_end = file.before.endswith(last) and not later.before.endswith(last)
    if moved_from_start or moved_from_end or bool(file.crlf) != bool(later.crlf):
        return False
    return all(f"\n{block}" in f"\n{later.before}" for block in diff.old_blocks)
