"""What a changelog says of later commits. It often has the customer's words where a commit has only "Fix #123"."""

import re
from collections.abc import Iterator

from servers.git.repo.repository import GitRepository, decode

MOST_FILES = 40
LONGEST_ENTRY = 500
MOST_NUMBERS = 3  # an entry that cites more issues sums up a topic, and describes none of them

_CHANGELOG = re.compile(
    r"(?:^|/)(?:change-?log|changes|history|news|releases?|release[ _-]?notes?|whats[ _-]?new)"
    r"(?:$|(?:[/_.-].*)?\.(?:md|markdown|rst|txt|adoc)$)",
    re.IGNORECASE,
)
# The look-ahead only saves time: it rules out most places at once.
_ISSUE = re.compile(r"(?=[#A-Zipt])(?:#|\b(?i:issues?|pull|ticket|pr)\W{1,2}|\b[A-Z]{2,}-)(\d{2,7})\b")
_LINK = re.compile(r"https?://[^\s)>]+")


def issue_numbers(text: str) -> list[str]:
    """The issues and pull requests that a text cites."""
    return list(dict.fromkeys(_ISSUE.findall(text)))


async def changelog_entries(repo: GitRepository, older: str, newer: str) -> dict[str, str]:
    """The entries that `newer` has and `older` lacks, by the number of the issue that each cites. Not redacted."""
    fields = decode(await repo.run("diff-tree", "-r", "-z", "--no-renames", older, newer)).split("\0")
    changed = [details for details, path in zip(fields[::2], fields[1::2], strict=False) if _CHANGELOG.search(path)]
    oids = [oid for details in changed[:MOST_FILES] for oid in details.split()[2:4]]
    texts = [decode(blob) for blob in await repo.read_blobs(oids)]
    known = {line for text in texts[::2] for line in text.splitlines()}
    entries: dict[str, str] = {}
    for text in texts[1::2]:
        for entry in _new_entries(text, known):
            if 0 < len(numbers := issue_numbers(entry)) <= MOST_NUMBERS:
                for number in numbers:
                    entries.setdefault(number, _LINK.sub("", entry))
    return entries


def _new_entries(text: str, known: set[str]) -> Iterator[str]:
    """Each line that is not known, joined to the indented lines that continue it."""
    entry = ""
    for line in text.splitlines():
        if line in known:
            continue
        if line.startswith(" ") and not line.lstrip().startswith(("-", "*", "+")):
            entry = f"{entry} {line.strip()}"[:LONGEST_ENTRY]
        else:
            yield entry
            entry = line[:LONGEST_ENTRY]
    yield entry
