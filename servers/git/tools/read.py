"""read_file: ranges of lines and whole functions, from several files in one call."""

import re
from typing import NamedTuple

from servers.common.errors import SourceError
from servers.common.text.strings import shortened
from servers.git import schema
from servers.git.repo.repositories import Repositories
from servers.git.repo.repository import GitRepository
from servers.git.repo.revisions import resolve
from servers.git.tools.arguments import checked_path
from servers.git.tools.file_text import LONGEST_LINE, definitions_in, file_lines, lines_within, sentences

MOST_READ_CHARACTERS = 20_000  # ReadFile's description states it
MOST_PLACES = 20
MOST_NAMESAKES = 5  # overloads, or methods of one name in several classes
MOST_SUGGESTED = 40

_PLACE = re.compile(r"(?P<path>.*?)(?::(?P<start>[1-9]\d{0,8})-(?P<end>\d{1,9})|::(?P<function>.+))?", re.DOTALL)


class _Place(NamedTuple):
    path: str
    start: int
    end: int | None
    function: str | None


async def read_file(repos: Repositories, call: schema.ReadFile) -> schema.FileLines:
    """A place that cannot be read is named in `more`. The call fails only if none can."""
    if len(call.also) >= MOST_PLACES:
        raise SourceError("invalid", f"That is more than {MOST_PLACES} places. Ask for fewer.")
    repo = repos.named(call.repo)
    sha = await resolve(repo, call.rev)
    wanted: list[schema.FileLines] = []
    failures: list[SourceError] = []
    for place in (_Place(call.path, call.start, call.end, call.function), *map(_parsed_place, call.also)):
        try:
            wanted += await _read_place(repo, sha, place)
        except SourceError as failure:
            failures.append(failure)
    if not wanted:
        raise failures[0]
    cuts = _cut_to_fit(wanted)
    first, *others = wanted
    return first.model_copy(update={"also": others, "more": sentences(*cuts, *map(str, failures))})


def lines_between(lines: list[str], start: int, end: int | None) -> list[str]:
    if start > max(1, len(lines)) or (end is not None and end < start):
        raise SourceError("invalid", f"The file has {len(lines)} lines. Give a start and an end within them, in order.")
    return lines[start - 1 : end]


def _parsed_place(text: str) -> _Place:
    place = _PLACE.fullmatch(text)
    assert place  # every part of the pattern is optional
    return _Place(
        place["path"], int(place["start"] or 1), int(place["end"]) if place["end"] else None, place["function"]
    )


async def _read_place(repo: GitRepository, sha: str, place: _Place) -> list[schema.FileLines]:
    path = checked_path(place.path)
    lines = await file_lines(repo, sha, path)
    spans = await _spans_named(place.function, path, lines) if place.function else [(place.start, place.end)]
    excerpts = [schema.Excerpt(start=start, text="\n".join(lines_between(lines, start, end))) for start, end in spans]
    return [
        schema.FileLines(repo=repo.name, path=path, sha=sha, total_lines=len(lines), code=each) for each in excerpts
    ]


async def _spans_named(function: str, path: str, lines: list[str]) -> list[tuple[int, int | None]]:
    """`total`, `Cart.total`, `Cart::total()` and `Cart#total` all name the method."""
    name = re.sub("::|#|->", ".", function.strip().removesuffix("()"))
    definitions = await definitions_in(path, lines)
    for ending in (f".{name}", f".{name.rpartition('.')[2]}"):
        if named := [each for each in definitions if f".{each.name}".endswith(ending)]:
            return [(each.start, min(each.end, len(lines))) for each in named[:MOST_NAMESAKES]]
    known = list(dict.fromkeys(each.name.rpartition(".")[2] for each in definitions if not each.is_local))
    advice = f"It has: {', '.join(known[:MOST_SUGGESTED])}." if known else "Give start and end."
    raise SourceError("not_found", f"{path} defines no {shortened(function, 80)}. {advice}")


def _cut_to_fit(excerpts: list[schema.FileLines]) -> list[str]:
    """Shares the room equally, with short excerpts leaving theirs to long ones. Returns a sentence for each cut."""
    room, cuts = MOST_READ_CHARACTERS, []
    for done, excerpt in enumerate(sorted(excerpts, key=lambda each: len(each.code.text))):
        wanted = excerpt.code.text.split("\n")
        shown = lines_within(wanted, max(room // (len(excerpts) - done), LONGEST_LINE + 1))
        excerpt.code.text = "\n".join(shown)
        room -= len(excerpt.code.text)
        if len(shown) < len(wanted):
            cuts.append(f"Ask again with start={excerpt.code.start + len(shown)} for the rest of {excerpt.path}.")
    return cuts
