"""The code in the first request: a map of the likeliest files, a few functions, and a likely suspect's hunks."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from agent.guards import filters
from agent.guards.seen_evidence import SeenEvidence, lines_in
from agent.investigate.code import fault_arguments
from agent.investigate.evidence import Evidence
from agent.model.present import SHA_DIGITS, by_folder, file_name, numbered, place_name
from agent.model.toolbox import Toolbox
from agent.report.schema import Report
from servers.common.concurrency import together
from servers.git import schema as git

MAPPED_FILES = 60
MAPPED_IF_LIKELY = 40
MAPPED_WITH_FUNCTIONS = 40  # further down, the best function is chance
MAP_CHARACTERS = 5_000  # 60 files seldom need more than 4,000
MOST_FUNCTIONS = 3
FUNCTION_CHARACTERS = 2_800  # for all of them
LEAST_EXCERPT = 500  # characters; fewer show too little to judge by
LINES_AROUND = 12  # of a place that is in no function
LIKELY_SUSPECT = 0.2
DIFF_CHARACTERS = 2_000
MINIFIED_LINE = 300

LIKELY = "The first is likely, but check that its code explains the ticket."
GUESSES = "These are guesses from shared words: the fault is usually in a listed file, but seldom in the first."


async def code_leads(evidence: Evidence, report: Report, toolbox: Toolbox, seen: SeenEvidence) -> str:
    if not report.locations:
        return ""
    name_repos = len(report.revisions) > 1
    is_likely = report.locations[0].confidence >= git.LIKELY_FILE
    files = await _likeliest_files(evidence, report, toolbox, MAPPED_IF_LIKELY if is_likely else MAPPED_FILES)
    seen.record(git.LocateFault.server, git.LocateFault.tool, git.Located(revisions=[], locations=files))
    entries = [
        (file_name(each.repo, each.path, name_repos), _function_names(each) if rank < MAPPED_WITH_FUNCTIONS else "")
        for rank, each in enumerate(files)
    ]
    lines = [f"Ranked files by folder, with their best functions. {LIKELY if is_likely else GUESSES}"]
    lines += _within(by_folder(entries), MAP_CHARACTERS)
    lines += await _functions(report, toolbox, seen, name_repos)
    lines += await _suspect_hunks(report, toolbox, seen)
    return filters.for_model("\n".join(lines), code=True)


async def _likeliest_files(evidence: Evidence, report: Report, toolbox: Toolbox, count: int) -> list[git.Location]:
    revs = [f"{each.repo}={each.name}" for each in report.revisions if each.chosen_by == "caller"]
    located = await toolbox.look_up(git.LocateFault(**fault_arguments(evidence), revs=revs, limit=count))
    locations = located.locations if located else report.locations
    return [each.model_copy(update={"reasons": [], "code": None, "line": None}) for each in locations]


def _function_names(location: git.Location) -> str:
    """Without their classes, which mostly repeat the file's name."""
    names = [name.rpartition(".")[2] for name in (location.function, *location.other_functions[:1]) if name]
    stem = location.path.rpartition("/")[2].partition(".")[0]
    return " ".join(name for name in names if name != stem)


def _leading(locations: Sequence[git.Location]) -> list[git.Location]:
    return [each for each in locations[:MOST_FUNCTIONS] if each.confidence >= locations[0].confidence / 10]


async def _functions(report: Report, toolbox: Toolbox, seen: SeenEvidence, name_repos: bool) -> list[str]:
    locations = _leading(report.locations)
    reads = await _read(locations, report.revisions, toolbox)
    lines, room = [], FUNCTION_CHARACTERS
    for at, location in enumerate(locations):
        read = next((each for each in reads if _holds(each, location)), None)
        code = read.code if read else location.code
        if not code:
            continue
        shown = _around(code, location.line or code.start, room - LEAST_EXCERPT * (len(locations) - at - 1))
        if read:
            seen.record(git.ReadFile.server, git.ReadFile.tool, read.model_copy(update={"code": shown, "also": []}))
        is_whole = read and location.function and shown == code
        block = numbered(shown)
        lines += ["", f"== {place_name(location, name_repos)}{'' if is_whole else ', in part'}", *block]
        room -= _length(block)
    return lines


async def _read(
    locations: Sequence[git.Location], revisions: Sequence[git.Revision], toolbox: Toolbox
) -> list[git.FileLines]:
    """Each location's function, or the lines around it, in one call for each repository."""
    calls = []
    for revision in revisions:
        if own := [each for each in locations if each.repo == revision.repo]:
            first, *others = own
            start, end = _lines_around(first)
            call = git.ReadFile(repo=revision.repo, rev=revision.sha, path=first.path, start=start, end=end)
            calls.append(call.model_copy(update={"function": first.function, "also": list(map(_as_place, others))}))
    results = await together(*map(toolbox.look_up, calls))
    return [each for result in results if result for each in (result, *result.also)]


def _lines_around(location: git.Location) -> tuple[int, int]:
    line = location.line or 1
    return max(1, line - LINES_AROUND), line + LINES_AROUND


def _as_place(location: git.Location) -> str:
    start, end = _lines_around(location)
    return f"{location.path}::{location.function}" if location.function else f"{location.path}:{start}-{end}"


def _holds(read: git.FileLines, location: git.Location) -> bool:
    """A file may have several functions of one name."""
    return (read.repo, read.path) == (location.repo, location.path) and (location.line or 1) in lines_in(read.code)


def _around(code: git.Excerpt, line: int, room: int) -> git.Excerpt:
    """The lines nearest to `line` that fit."""
    lines, sizes = code.text.split("\n"), [len(each) + 1 for each in numbered(code)]
    nearest = sorted(range(len(lines)), key=lambda index: abs(code.start + index - line))
    fitting = sum(total <= room for total in accumulate(sizes[index] for index in nearest))
    kept = sorted(nearest[: max(1, fitting)])
    return git.Excerpt(start=code.start + kept[0], text="\n".join(lines[kept[0] : kept[-1] + 1]))


async def _suspect_hunks(report: Report, toolbox: Toolbox, seen: SeenEvidence) -> list[str]:
    suspect = next((each for each in report.suspect_commits[:1] if each.confidence >= LIKELY_SUSPECT), None)
    if not suspect:
        return []
    paths = [each.path for each in _leading(report.locations) if each.repo == suspect.repo]
    calls = [git.ShowCommit(repo=suspect.repo, rev=suspect.sha, path=path) for path in paths]
    details: list[git.CommitDetail] = [each for each in await together(*map(toolbox.look_up, calls)) if each]
    hunks = [line for detail in details for line in _readable_hunks(detail.diff)]
    if not hunks:
        return []
    shown = _within(hunks, DIFF_CHARACTERS)
    files = [path for detail in details for path in detail.files]
    detail = details[0].model_copy(update={"diff": "\n".join(shown), "files": files, "body": ""})
    seen.record(git.ShowCommit.server, git.ShowCommit.tool, detail)
    return ["", f"== Suspect {suspect.sha[:SHA_DIGITS]}, in those files", *shown]


def _readable_hunks(diff: str) -> Iterator[str]:
    """One file's diff, without the hunks that are minified."""
    heading, *hunks = re.split(r"\n(?=@@ )", diff)
    readable = [lines for hunk in hunks if max(map(len, lines := hunk.split("\n"))) < MINIFIED_LINE]
    if readable:
        yield heading.rpartition("\n")[2]
        yield from (line for lines in readable for line in lines)


def _within(lines: Sequence[str], room: int) -> list[str]:
    fitting = sum(total <= room for total in accumulate(len(line) + 1 for line in lines))
    return [*lines[:fitting], *(["[cut]"] if fitting < len(lines) else [])]


def _length(lines: Sequence[str]) -> int:
    return sum(len(line) + 1 for line in lines)
