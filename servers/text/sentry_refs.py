"""Finds what may name a Sentry issue or event in free text. Only Sentry can say whether one really does."""

import re

import re2

MOST_REFS = 20

# RE2 finds the candidates, since this runs over whole logs; `re` then reads the few that there are.
_LINK = r"https?://[\w.:-]+(?:/[\w.-]+){0,4}/issues/\d+(?:/events/[0-9a-f]{32})?"
_HEX = r"[0-9a-f]{32}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_CANDIDATE = re2.compile(rf"(?i:{_LINK})|\b(?:(?i:{_HEX})|[A-Z][A-Z0-9_]+(?:-[A-Z0-9_]+)+)\b".encode())

_EVENT_ID = re.compile(_HEX, re.I)
_SHORT_ID = re.compile(r"[A-Z][A-Z0-9_-]{1,60}-[1-9A-HJKMNP-TV-Z][0-9A-HJKMNP-TV-Z]{0,4}")
_SAYS_SENTRY = re.compile(r"sentry|(?:event|error|crash|issue)[ _-]?(?:id|ref|code)|\bref(?:erence)?\b", re.I)
_SAYS_OTHER = re.compile(
    r"(?:md5|sum|hash|etag|digest|token|key|secret|trace|span|request|session)\w{0,3}\W{0,6}$", re.I
)
_STANDARD = re.compile(
    r"(?:UTF|ISO|SHA|AES|RFC|CVE|CWE|GHSA|PEP|TLS|SSL|HTTP|GMT|UTC|US|X|BSD|GPL|LGPL|COVID|YYYY|DD|MM)-"
)


def find_refs(text: str) -> list[str]:
    """Links, event ids and short ids, each once. Those that the text calls Sentry's, or an error's, come first."""
    data = text.encode(errors="replace")
    sure: dict[str, None] = {}
    possible: dict[str, None] = {}
    for found in _CANDIDATE.finditer(data):
        start, end = found.span()
        ref = data[start:end].decode()
        before = data[max(0, start - 48) : start].rpartition(b"\n")[2].decode(errors="replace")
        labelled = bool(_SAYS_SENTRY.search(before))
        if "://" in ref:
            if "sentry" in ref.lower() or "/organizations/" in ref:
                sure[ref] = None
        elif _EVENT_ID.fullmatch(ref):
            # A UUID with hyphens is nearly always something else, unless the text says otherwise.
            if not _SAYS_OTHER.search(before) and (labelled or "-" not in ref):
                (sure if labelled else possible)[ref.replace("-", "").lower()] = None
        elif _SHORT_ID.fullmatch(ref) and not _STANDARD.match(ref):
            (sure if labelled else possible)[ref] = None
        if len(sure) >= MOST_REFS:
            break
    return list(sure | possible)[:MOST_REFS]
