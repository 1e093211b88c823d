"""The Git server's tools and what they return."""

from collections.abc import Iterable
from datetime import datetime
from typing import ClassVar, Literal

from pydantic import Field

from servers.common.schema import Call, R, Result, Role
from servers.common.text.schema import Frame

LIKELY_FILE = 0.4  # the confidence from which one file is named rather than an area
MOST_POSSIBLE_FIXES = 3

ChosenBy = Literal["caller", "sentry", "ticket", "date", "default"]


class Revision(Result):
    """The revision that the customer is taken to run, in one repository."""

    repo: str
    sha: str
    name: str  # a tag, or what the caller typed, or a short SHA, or "HEAD"
    chosen_by: ChosenBy
    head_date: str
    has_releases: bool = True  # false with no release tags: the product has no version that a customer could name


def has_releases(revisions: Iterable[Revision], repo: str) -> bool:
    """False if that repository has no release tags, so that Git cannot say whether a commit has been deployed."""
    return all(each.has_releases for each in revisions if each.repo == repo)


class Excerpt(Result):
    start: int  # the number of the first line
    text: str


class Location(Result):
    repo: str
    path: str
    function: str | None = None
    line: int | None = None
    confidence: float
    reasons: list[str] = []
    other_functions: list[str] = []  # of this file, and among the ten likeliest of all
    code: Excerpt | None = None  # for the best few only


class Area(Result):
    """The first few locations taken together. `confidence` is that the fix changes at least one of them."""

    paths: list[str]
    confidence: float


class Located(Result):
    revisions: list[Revision]
    locations: list[Location] = []
    area: Area | None = None  # only if no one file is likely
    owners: list[str] = []  # of the area, or else of the first file
    notes: list[str] = []  # code that could not be searched, such as a submodule's


class Commit(Result):
    repo: str
    sha: str
    subject: str
    author: str
    date: str


class Suspect(Commit):
    confidence: float
    reasons: list[str] = []
    release: str | None = None  # the first release that holds it
    in_window: bool = False  # it came between the last good release and the first bad one, and changed older code


class Fix(Commit):
    release: str | None = None  # None while no release holds it
    reasons: list[str] = []


class PossibleFix(Result):
    repo: str
    sha: str
    subject: str
    release: str | None = None  # None while no release holds it
    confidence: float


class Culprits(Result):
    suspects: list[Suspect] = []
    fixed_by: Fix | None = None
    possible_fixes: list[PossibleFix] = []  # best first; fixed_by, when set, is the first
    last_good: str | None = None  # the tag that the search for suspects began after
    notes: list[str] = []  # gaps, such as a shallow clone's missing history, and how to close them


class Match(Result):
    repo: str
    path: str
    line: int
    text: str
    function: str | None = None  # the innermost definition around the line
    code: Excerpt | None = None  # with context


class RepoFile(Result):
    repo: str
    path: str


class Matches(Result):
    matches: list[Match] = []
    files: list[RepoFile] = []  # when there is no query
    more: str | None = None


class FileLines(Result):
    repo: str
    path: str
    sha: str
    total_lines: int
    code: Excerpt
    also: list["FileLines"] = []  # the further places, and further functions of that name
    more: str | None = None


class BlamedLines(Result):
    sha: str
    code: Excerpt


class Blamed(Result):
    path: str
    lines: list[BlamedLines] = []
    commits: list[Commit] = []
    more: str | None = None


class Commits(Result):
    commits: list[Commit] = []
    more: str | None = None


class CommitDetail(Commit):
    release: str | None = None  # the first release that holds it, if find_release asked
    body: str = ""
    files: list[str] = []
    diff: str = ""
    more: str | None = None


class FileEdit(Result):
    path: str
    old: str = ""  # empty for a new file
    new: str


class CheckedEdits(Result):
    repo: str
    rev: str
    diff: str
    checks: list[str]
    crlf_lines: list[int] = []  # the diff's lines that need a carriage return, which no text in a result may hold

    @property
    def exact_diff(self) -> str:
        crlf = set(self.crlf_lines)
        return "\n".join(f"{line}\r" if at in crlf else line for at, line in enumerate(self.diff.split("\n"), 1))


class GitCall(Call[R]):
    server: ClassVar[Role] = "git"
    seconds: ClassVar[float] = 14  # with Sentry's 12, two dead sources still leave a report within 30 s


class FaultCall(GitCall[R]):
    title: str
    report: str = ""
    frames: list[Frame] = Field([], description="Innermost first")
    revs: list[str] = Field([], description="What the customer runs: REV or REPO=REV")
    release: str | None = Field(None, description="Of their Sentry event")
    opened: datetime | None = None  # the ticket's time


class LocateFault(FaultCall[Located]):
    """Rank the files and functions behind a bug report or feature request, with reasons, code and owners."""

    tool = "locate_fault"

    limit: int = Field(10, ge=1)
    owners_of: list[str] = Field([], description="REPO:PATH; gives only owners")


class FindCommits(FaultCall[Culprits]):
    """Find the commits that may have caused a reported bug, and any later commit and release that fix it."""

    tool = "find_commits"

    first_bad: str | None = Field(None, description="First release with the error")
    references: list[str] = Field([], description="Ticket and Sentry short ids")


class RepoCall(GitCall[R]):
    repo: str | None = None
    rev: str | None = None


class SearchCode(RepoCall[Matches]):
    """Find lines that hold query (RE2 if regex), in any case, tests last. path is a folder or a pattern such as
    *.vue; with no query, its files are listed."""

    tool = "search_code"

    query: str = ""
    regex: bool = False
    context: int = Field(0, ge=0)
    path: str | None = None
    limit: int = Field(20, ge=1)


class ReadFile(RepoCall[FileLines]):
    """Read a file, its lines start to end, or a function. also adds places: PATH, PATH:START-END or PATH::FUNCTION.
    20,000 characters at most."""

    tool = "read_file"

    path: str
    start: int = Field(1, ge=1)
    end: int | None = None
    function: str | None = None
    also: list[str] = []


class Blame(RepoCall[Blamed]):
    """Show the commit that last changed each line, looking through formatting commits."""

    tool = "blame"

    path: str
    start: int = Field(1, ge=1)
    end: int | None = None


class History(RepoCall[Commits]):
    """List commits up to rev, newest first: those that touch path, follow since (a revision) or mention query."""

    tool = "history"

    path: str | None = None
    since: str | None = None
    query: str | None = None
    limit: int = Field(20, ge=1)


class ShowCommit(RepoCall[CommitDetail]):
    """Show the message and diff of the commit rev, for one path if given."""

    tool = "show_commit"

    path: str | None = None
    find_release: bool = False  # it costs a walk through the later history


class CheckEdits(RepoCall[CheckedEdits]):
    """Make a diff from edits and check that it parses, changing nothing. Each old must match once; an empty one makes
    a file."""

    tool = "check_edits"

    edits: list[FileEdit]
