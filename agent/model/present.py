"""A tool's result as a model reads it, redacted again: lists and code as compact text, the rest as JSON.

Each line of code starts with its number, and every other value is kept to one line, so no text can pose as a heading.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from agent.guards import filters
from servers.common.schema import Image, Result
from servers.common.text.strings import map_strings
from servers.git import schema as git

SHA_DIGITS = 10


def for_prompt(result: Result, *, code: bool = False) -> Any:
    value = result.model_dump(mode="json", exclude_defaults=True)
    return map_strings(value, lambda text: filters.for_model(text, code=code))


def result_text(result: Result, *, code: bool, name_repos: bool = True) -> str:
    value = for_prompt(result, code=code)
    if not code:
        return filters.compact(value)
    redacted = type(result).model_validate(value)
    lines = [*_git_lines(redacted, name_repos), one_line(value.get("more", ""))]
    return "\n".join(filter(None, lines)) or "Nothing was found."


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{image.base64}"


def one_line(text: str) -> str:
    return " ".join(text.split())


def numbered(code: git.Excerpt) -> list[str]:
    """Models miscount, and a citation of the wrong line is dropped."""
    return [f"{number} {line}" for number, line in enumerate(code.text.split("\n"), code.start)]


def file_name(repo: str, path: str, name_repos: bool) -> str:
    return one_line(f"{repo}:{path}" if name_repos else path)


def by_folder(files: Sequence[tuple[str, str]]) -> list[str]:
    """Paths, each with a remark, as a line for each folder. Folders come in the order of their first file."""
    folders: dict[str, list[str]] = {}
    for path, remark in files:
        folder, _, name = path.rpartition("/")
        folders.setdefault(folder or ".", []).append(f"{name} ({remark})" if remark else name)
    return [one_line(f"{folder}/: {', '.join(names)}") for folder, names in folders.items()]


def commit_line(commit: git.Commit, name_repos: bool) -> str:
    repo = f"{commit.repo}:" if name_repos else ""
    return one_line(f"{repo}{commit.sha[:SHA_DIGITS]} {commit.date[:10]} {commit.author}: {commit.subject}")


def place_name(location: git.Location, name_repos: bool) -> str:
    line = f":{location.line}" if location.line else ""
    function = f" in {location.function}" if location.function else ""
    name = file_name(location.repo, location.path, name_repos)
    return one_line(f"{name}{line}{function} ({location.confidence:.0%})")


def _git_lines(result: Result, name_repos: bool) -> Iterator[str]:
    match result:
        case git.Matches():
            yield from by_folder([(file_name(each.repo, each.path, name_repos), "") for each in result.files])
            for (repo, path), matches in groupby(result.matches, lambda each: (each.repo, each.path)):
                yield f"== {file_name(repo, path, name_repos)}"
                yield from _match_lines(list(matches))
        case git.FileLines():
            for each in (result, *result.also):
                name = file_name(each.repo, each.path, name_repos)
                yield f"== {name} at {each.sha[:SHA_DIGITS]}, {each.total_lines} lines"
                yield from numbered(each.code)
        case git.Located():
            yield from (place_name(each, name_repos) for each in result.locations)
            yield from map(one_line, result.notes)
            yield one_line(f"Owners: {', '.join(result.owners)}") if result.owners else ""
        case git.Commits():
            yield from (commit_line(each, name_repos) for each in result.commits)
        case git.Blamed():
            for run in result.lines:
                yield from (f"== {run.sha[:SHA_DIGITS]}", *numbered(run.code))
            yield from (commit_line(each, name_repos) for each in result.commits)
        case git.CommitDetail():
            yield from (commit_line(result, name_repos), one_line(result.body))
            yield one_line(f"First released in {result.release}") if result.release else ""
            yield one_line(f"Files: {', '.join(result.files)}")
            yield result.diff
        case _:
            yield filters.compact(result.model_dump(mode="json", exclude_defaults=True, exclude={"more"}))


def _match_lines(matches: Sequence[git.Match]) -> Iterator[str]:
    """One file's matches. Each line is shown once, though contexts overlap, and each function is named once."""
    function, last_shown = None, 0
    for match in matches:
        if match.function != function:
            function = match.function
            yield one_line(f"in {function}:") if function else "outside any function:"
        code = match.code or git.Excerpt(start=match.line, text=match.text)
        lines = numbered(code)
        yield from lines[max(0, last_shown + 1 - code.start) :]
        last_shown = code.start + len(lines) - 1
