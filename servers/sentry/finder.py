"""Finds the issues behind a ticket: by what it names, else by its error. Requests that can overlap do."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from servers.common.concurrency import both, together
from servers.common.errors import SourceError
from servers.common.text.sentry_refs import SentryRef, read_ref
from servers.sentry.records import Event, Listed, aware
from servers.sentry.schema import GetIssue, Issue, Issues, SearchIssues
from servers.sentry.shown import Shown
from servers.sentry.signature import Agreement, Signature, function_name, key_frame
from servers.sentry.source import Search, Source

MOST_ISSUES = 10
MOST_REFS = 10
MOST_CANDIDATES = 8  # each costs a request for its stack
NEAR = timedelta(days=1)  # customers write soon after an error, and clocks and time zones differ

_STATUS = re.compile(r"\bis:(unresolved|resolved|ignored)\b")


@dataclass(frozen=True)
class _Match:
    shown: Shown
    agreement: Agreement
    place: str


class Finder:
    def __init__(self, source: Source) -> None:
        self._source = source

    async def get_issue(self, call: GetIssue) -> Issue:
        ref = read_ref(call.ref)
        if not ref:
            raise SourceError("invalid", "Give an issue's id or short id, an event id, or a link to an issue.")
        if not (shown := await self._resolve(ref)):
            raise SourceError(
                "not_found", f"This Sentry organization has nothing by that {ref.kind}. Try search_issues."
            )
        return shown.in_full(None)

    async def search_issues(self, call: SearchIssues) -> Issues:
        limit = min(call.limit, MOST_ISSUES)
        if not (call.refs or call.error or call.frames):
            return await self._by_words(call.query, limit)
        signature = Signature.of(call.error or "", call.frames)
        if named := await self._by_refs(call.refs, signature):
            return _page(named, len(named), limit)
        return await self._by_error(signature, call.around and aware(call.around), limit)

    async def _by_refs(self, texts: list[str], signature: Signature) -> list[Issue]:
        refs = list(dict.fromkeys(filter(None, map(read_ref, texts))))[:MOST_REFS]
        refs.sort(key=lambda ref: not ref.event_id)  # the customer's own event says the most
        issues: dict[str, Issue] = {}
        for ref, shown in zip(refs, await together(*map(self._resolve, refs)), strict=True):
            if shown and not (ref.could_be_jira and signature.frames and not _match(signature, shown)):
                issues.setdefault(shown.listed.issue.id, shown.in_full(f"the ticket gives its {ref.kind}"))
        return list(issues.values())

    async def _resolve(self, ref: SentryRef) -> Shown | None:
        source = self._source
        named: Event | None = None
        issue_id = await source.issue_id(ref.short_id) if ref.short_id else ref.issue_id
        if ref.event_id and (named := await source.event(ref.event_id)):
            issue_id = named.issue_id
        if not issue_id:
            return None
        issue, latest = await both(source.issue(issue_id), source.latest_event(issue_id))
        if not issue:
            return None
        shown = Shown(issue, latest, named)
        # The same number is another issue in another organization.
        permalink = read_ref(shown.listed.issue.url or "")
        homes = [home for home in (source.home, permalink.home if permalink else None) if home]
        return shown if not ref.home or any(map(ref.home.is_within, homes)) else None

    async def _by_error(self, signature: Signature, around: datetime | None, limit: int) -> Issues:
        found = (_match(signature, shown) for shown in await self._candidates(signature, around))
        matches = [match for match in found if match and _is_telling(match, around)]
        if placed := [match for match in matches if match.agreement >= Agreement.PLACE]:
            matches = placed
        elif len({match.place for match in matches}) > 1:
            # One message from several places: at most one of them is the customer's, and only time can tell which.
            active = [match for match in matches if around and _distance(match.shown.listed, around) <= NEAR]
            if len({match.place for match in active}) != 1:
                names = ", ".join(match.shown.listed.issue.short_id for match in matches)
                return Issues(more=f"Several issues have this message ({names}). A stack trace would tell which it is.")
            matches = active
        matches.sort(key=lambda match: (-match.agreement, _distance(match.shown.listed, around)))
        return _page(await together(*map(self._with_releases, matches[:limit])), len(matches), limit)

    async def _candidates(self, signature: Signature, around: datetime | None) -> list[Shown]:
        phrase = signature.phrase
        searches = [Search(type=signature.type), Search(text=phrase)]
        by_type, by_text = await together(*map(self._search_if_narrow, searches))
        hits = {listed.issue.id: listed for listed in (*by_type, *by_text)}
        promise = {id: 2 * signature.points_at(hit.place) + signature.likeness(hit.message) for id, hit in hits.items()}
        # A result shows only the outermost error, so with no promising one the cause may still be among the rest.
        ids = [id for id in hits if promise[id]] or list(hits)
        ids.sort(key=lambda id: (-promise[id], _distance(hits[id], around)))
        candidates = await together(*(self._with_stack(hits[id]) for id in ids[:MOST_CANDIDATES]))
        typed = {listed.issue.id for listed in by_type}
        return [shown for shown in candidates if shown.listed.issue.id in typed or shown.mentions(phrase)]

    async def _by_words(self, query: str, limit: int) -> Issues:
        if (ref := read_ref(query)) and (named := await self._resolve(ref)):
            return Issues(issues=[named.summary()])
        status = _STATUS.search(query)
        words = re.findall(r"\w+", _STATUS.sub("", query))
        # Sentry looks for its text as one phrase, so it gets the longest word and the others are checked here.
        hits = await self._source.search(Search(text=max(words, key=len, default=None), status=status and status[1]))
        hits = [hit for hit in hits if all(map(Shown(hit, None).mentions, words))]
        # Only an event tells whose name to mask, and a hit on masked text must not show.
        loaded = await together(*map(self._with_stack, hits[: limit + 1]))
        issues = [shown.summary() for shown in loaded if all(map(shown.mentions, words))]
        return _page(issues, len(issues), limit)

    async def _search_if_narrow(self, search: Search) -> list[Listed]:
        return await self._source.search(search) if search.type or search.text else []

    async def _with_stack(self, listed: Listed) -> Shown:
        return Shown(listed, await self._source.latest_event(listed.issue.id))

    async def _with_releases(self, match: _Match) -> Issue:
        """A search result lacks the first release, and counts only the period searched."""
        listed = await self._source.issue(match.shown.listed.issue.id) or match.shown.listed
        reason = {
            Agreement.STOCK_MESSAGE: "same message, first seen in the day before the ticket",
            Agreement.MESSAGE: "same message",
            Agreement.PLACE: f"same exception in {match.place}",
            Agreement.PLACE_AND_MESSAGE: f"same exception and message in {match.place}",
        }
        # The title stays the one that belongs to the event already read, whose user is known.
        issue = listed.issue.model_copy(update={"title": match.shown.listed.issue.title})
        return replace(match.shown, listed=replace(listed, issue=issue)).in_full(reason[match.agreement])


def _match(signature: Signature, shown: Shown) -> _Match | None:
    raised = max(shown.chain, key=signature.agreement, default=None)
    if not raised or not (agreement := signature.agreement(raised)):
        return None
    frame = key_frame(raised.stack) if raised.stack.frames else None
    place = (function_name(frame) or re.split(r"[/\\]", frame.file)[-1]) if frame else shown.listed.issue.short_id
    return _Match(shown, agreement, place[:100])


def _is_telling(match: _Match, around: datetime | None) -> bool:
    """A bare "division by zero" could come from anywhere, unless the issue began just before the ticket."""
    began = match.shown.listed.issue.first_seen
    return match.agreement > Agreement.STOCK_MESSAGE or bool(around and began and timedelta() <= around - began <= NEAR)


def _distance(listed: Listed, around: datetime | None) -> timedelta:
    """How far the ticket's time lies outside the time in which the issue was seen."""
    first, last = listed.issue.first_seen, listed.issue.last_seen
    return max(first - around, around - last, timedelta()) if around and first and last else timedelta()


def _page(issues: list[Issue], total: int, limit: int) -> Issues:
    more = f"There are more. Narrow the search, or raise limit (at most {MOST_ISSUES})." if total > limit else None
    return Issues(issues=issues[:limit], more=more)
