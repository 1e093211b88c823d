"""Finds text that may name a Sentry issue or event. Only a look-up in Sentry can confirm it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any, Literal, Self

import re2

from servers.common.text.strings import encodable

MOST_REFS = 20
MOST_UNLABELLED = 200
CONTEXT_BYTES = 48

_EVENT_ID = r"[0-9a-f]{32}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_SHORT_ID = r"[A-Z0-9][A-Z0-9_-]{0,62}-[1-9A-HJKMNP-TV-Z][0-9A-HJKMNP-TV-Z]{0,5}"  # the counter is base 32
_LINK = (
    r"https?://(?P<host>[\w.-]+)(?::\d+)?(?P<path>(?:/[\w.-]+)*)/issues/(?P<issue>[\w-]+)"
    r"(?:/events/(?P<event>[0-9a-f]{32}))?"
)
_SAYS_SENTRY = r"(?i:sentry|(?:event|error|crash|issue)[ _-]?(?:id|ref|code)|\bref(?:erence)?\b)"
_SAYS_OTHER = r"(?i)(?:md5|sum|hash|etag|digest|token|key|secret|trace|span|request|session|jira|browse)\w{0,3}\W{0,6}$"
_STANDARD = r"(?:UTF|UCS|ISO|SHA|AES|RFC|CVE|CWE|GHSA|PEP|TLS|SSL|HTTP|GMT|UTC|BSD|L?GPL|YYYY|DD|MM|\w)-"
_CLOUD = "sentry.io"


@dataclass(frozen=True)
class SentryOrganization:
    """An organization, on one Sentry installation."""

    site: str
    organization: str | None

    @classmethod
    def of(cls, host: str, organization: str | None) -> Self:
        subdomain, cloud, rest = f".{host.lower()}".rpartition(f".{_CLOUD}")
        if not cloud or rest:
            return cls(host.lower(), organization and organization.lower())
        named = subdomain.strip(".").partition(".")[0]
        return cls(_CLOUD, (organization or ("" if named in ("us", "de", "www") else named)).lower() or None)

    def is_within(self, other: "SentryOrganization") -> bool:
        return self.site == other.site and self.organization in (None, other.organization)


@dataclass(frozen=True)
class SentryRef:
    kind: Literal["link", "event id", "short id", "id"]
    issue_id: str | None = None
    short_id: str | None = None
    event_id: str | None = None
    home: SentryOrganization | None = None

    @property
    def could_be_jira(self) -> bool:
        return self.kind == "short id" and bool(re.fullmatch(r"\w+-\d+", self.short_id or ""))


def read_ref(text: str) -> SentryRef | None:
    text = text.strip().strip("#<>")[:2000]
    if link := re.match(_LINK, text, re.I | re.A):
        folders = link["path"].split("/")[1:]  # organizations/ORG, or the older ORG/PROJECT
        organization = folders[-1] if "organizations" in folders else folders[-2] if len(folders) > 1 else None
        issue = read_ref(link["issue"])
        event_id = link["event"] and link["event"].lower()
        return issue and SentryRef(
            "link", issue.issue_id, issue.short_id, event_id, SentryOrganization.of(link["host"], organization)
        )
    if re.fullmatch(_EVENT_ID, text, re.I):
        return SentryRef("event id", event_id=text.replace("-", "").lower())
    if re.fullmatch(r"[0-9]{1,19}", text):
        return SentryRef("id", issue_id=text)
    return SentryRef("short id", short_id=text.upper()) if re.fullmatch(_SHORT_ID, text, re.I | re.A) else None


def find_refs(text: str) -> list[str]:
    """Links, event ids and short ids, each once. Those after a label such as "Sentry" or "error id" come first."""
    data = encodable(text).encode()
    sure: dict[str, None] = {}
    possible: dict[str, None] = {}
    for start, end in _candidates(data):
        written = data[start:end].decode()
        before = data[max(0, start - CONTEXT_BYTES) : start].decode(errors="replace")
        labelled = bool(re.search(_SAYS_SENTRY, before))
        if not (ref := read_ref(written)):
            continue
        if ref.home:
            if "sentry" in ref.home.site or "/organizations/" in written:
                sure[written] = None
        elif re.search(_SAYS_OTHER, before):
            continue
        elif ref.event_id:
            if labelled or "-" not in written:  # a UUID with hyphens is nearly always something else
                (sure if labelled else possible)[ref.event_id] = None
        elif not re.match(_STANDARD, written):
            (sure if labelled else possible)[written] = None
        if len(sure) >= MOST_REFS:
            break
    return list(sure | possible)[:MOST_REFS]


def _candidates(data: bytes) -> Iterator[tuple[int, int]]:
    """The spans to check. A log may have an id on every line, so after MOST_UNLABELLED an id needs a label."""
    anything, labelled = _patterns()
    spans = [found.span() for found in islice(anything.finditer(data), MOST_UNLABELLED)]
    yield from spans
    if len(spans) == MOST_UNLABELLED:
        yield from (found.span(found.lastindex) for found in labelled.finditer(data, spans[-1][1]))


@cache
def _patterns() -> tuple[Any, Any]:
    """RE2, since these run over whole logs."""
    link = re.sub(r"\(\?P<\w+>", "(?:", _LINK)
    ref = rf"\b(?:(?i:{_EVENT_ID})|[A-Z][A-Z0-9_]*(?:-[A-Z0-9_]+)+)\b"
    labelled = rf"((?i:{link}))|{_SAYS_SENTRY}.{{0,24}}?({ref})"
    return re2.compile(rf"(?i:{link})|{ref}".encode()), re2.compile(labelled.encode())
