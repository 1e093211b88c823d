"""Finds the issues behind a ticket: by the ids and links in it, or else by its error."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from servers.common.concurrency import both, together
from servers.common.errors import SourceError
from servers.common.text.sentry_refs import SentryRef, read_ref
from servers.common.text.strings import shortened
from servers.sentry.matching import MatchStrength, TicketError, function_name, innermost_own_frame
from servers.sentry.records import EventRecord, IssueRecord, with_timezone
from servers.sentry.redacted import RedactedIssue
from servers.sentry.schema import GetIssue, Issue, Issues, SearchIssues
from servers.sentry.source import IssueSearch, SentrySource

MOST_ISSUES = 10
MOST_REFS = 10
LONGEST_PLACE = 100
MOST_CANDIDATES = 8  # each costs a request for its stack
NEAR_THE_TICKET = timedelta(days=1)  # customers write soon after an error, and clocks and time zones differ

_STATUS = re.compile(r"\bis:(unresolved|resolved|ignored)\b")


@dataclass(frozen=True)
class _IssueMatch:
    redacted: RedactedIssue
    strength: MatchStrength
    place: str  # the function or file that raised the error; without a stack, the issue's short id


class IssueFinder:
    def __init__(self, source: SentrySource) -> None:
        self._source = source

    async def get_issue(self, call: GetIssue) -> Issue:
        ref = read_ref(call.ref)
        if not ref:
            raise SourceError("invalid", "Give an issue's id or short id, an event id, or a link to an issue.")
        if not (redacted := await self._resolve(ref)):
            raise SourceError(
                "not_found", f"This Sentry organization has nothing by that {ref.kind}. Try search_issues."
            )
        return redacted.in_full(None)

    async def search_issues(self, call: SearchIssues) -> Issues:
        limit = min(call.limit, MOST_ISSUES)
        if not (call.refs or call.error or call.frames):
            return await self._by_words(call.query, limit)
        ticket_error = TicketError.of(call.error or "", call.frames)
        named, failure = await self._by_refs(call.refs, ticket_error)
        if named:
            found = _page(named, len(named), limit)
        elif call.error or call.frames:
            found = await self._by_error(ticket_error, call.around and with_timezone(call.around), limit)
        else:
            found = Issues()
        if failure and not found.issues:
            raise failure
        found.failure = f"A reference could not be looked up. {failure}" if failure else None
        return found

    async def _by_refs(self, texts: list[str], ticket_error: TicketError) -> tuple[list[Issue], SourceError | None]:
        """The issues, and the first failure. One look-up that fails does not stop the others."""
        failures: list[SourceError] = []

        async def resolve(ref: SentryRef) -> RedactedIssue | None:
            try:
                return await self._resolve(ref)
            except SourceError as error:
                failures.append(error)
                return None

        refs = list(dict.fromkeys(filter(None, map(read_ref, texts))))[:MOST_REFS]
        refs.sort(key=lambda ref: not ref.event_id)  # event ids first: they give the customer's own stack
        issues: dict[str, Issue] = {}
        for ref, redacted in zip(refs, await together(*map(resolve, refs)), strict=True):
            if not redacted:
                continue
            if ref.could_be_jira and ticket_error.frames and not _match(ticket_error, redacted):
                continue  # probably a Jira key that happens to be a short id too
            issues.setdefault(redacted.record.issue.id, redacted.in_full(f"the ticket gives its {ref.kind}"))
        return list(issues.values()), next(iter(failures), None)

    async def _resolve(self, ref: SentryRef) -> RedactedIssue | None:
        source = self._source
        named: EventRecord | None = None
        issue_id = await source.issue_id(ref.short_id) if ref.short_id else ref.issue_id
        if ref.event_id and (named := await source.event(ref.event_id)):
            issue_id = named.issue_id
        if not issue_id:
            return None
        issue, latest = await both(source.issue(issue_id), source.latest_event(issue_id))
        if not issue:
            return None
        redacted = RedactedIssue(issue, latest, named)
        # A link to another organization is ignored: the same number is a different issue there.
        permalink = read_ref(redacted.record.issue.url or "")
        homes = [home for home in (source.home, permalink.home if permalink else None) if home]
        return redacted if not ref.home or any(map(ref.home.is_within, homes)) else None

    async def _by_error(self, ticket_error: TicketError, around: datetime | None, limit: int) -> Issues:
        found = (_match(ticket_error, redacted) for redacted in await self._candidates(ticket_error, around))
        matches = [match for match in found if match and _is_specific(match, around)]
        if placed := [match for match in matches if match.strength >= MatchStrength.PLACE]:
            matches = placed
        elif len({match.place for match in matches}) > 1:
            # One message from several places: at most one of them is the customer's, and only time can tell which.
            active = [
                match for match in matches if around and _time_apart(match.redacted.record, around) <= NEAR_THE_TICKET
            ]
            if len({match.place for match in active}) != 1:
                names = ", ".join(match.redacted.record.issue.short_id for match in matches)
                return Issues(more=f"Several issues have this message ({names}). A stack trace would tell which it is.")
            matches = active
        matches.sort(key=lambda match: (-match.strength, _time_apart(match.redacted.record, around)))
        return _page(await together(*map(self._with_releases, matches[:limit])), len(matches), limit)

    async def _candidates(self, ticket_error: TicketError, around: datetime | None) -> list[RedactedIssue]:
        """The issues most like the ticket's error, found by type and by message, each with its latest event."""
        phrase = ticket_error.phrase
        searches = [IssueSearch(type=ticket_error.type), IssueSearch(text=phrase)]
        by_type, by_text = await together(*map(self._search_unless_empty, searches))
        hits = {record.issue.id: record for record in (*by_type, *by_text)}
        scores = {
            id: 2 * ticket_error.shares_function_with(hit.place) + ticket_error.likeness(hit.message)
            for id, hit in hits.items()
        }
        # A search result shows only the outermost error. If none scores, the ticket's error may be an inner cause.
        ids = [id for id in hits if scores[id]] or list(hits)
        ids.sort(key=lambda id: (-scores[id], _time_apart(hits[id], around)))
        candidates = await together(*(self._with_stack(hits[id]) for id in ids[:MOST_CANDIDATES]))
        typed = {record.issue.id for record in by_type}
        return [redacted for redacted in candidates if redacted.record.issue.id in typed or redacted.mentions(phrase)]

    async def _by_words(self, query: str, limit: int) -> Issues:
        if (ref := read_ref(query)) and (named := await self._resolve(ref)):
            return Issues(issues=[named.summary()])
        status = _STATUS.search(query)
        words = re.findall(r"\w+", _STATUS.sub("", query))
        # Sentry looks for its text as one phrase, so it gets the longest word and the others are checked here.
        hits = await self._source.search(
            IssueSearch(text=max(words, key=len, default=None), status=status and status[1])
        )
        hits = [hit for hit in hits if all(map(RedactedIssue(hit, None).mentions, words))]
        # Check again with each event's user masked, or a search for a masked name would confirm it.
        loaded = await together(*map(self._with_stack, hits[: limit + 1]))
        issues = [redacted.summary() for redacted in loaded if all(map(redacted.mentions, words))]
        return _page(issues, len(issues), limit)

    async def _search_unless_empty(self, search: IssueSearch) -> list[IssueRecord]:
        return await self._source.search(search) if search.type or search.text else []

    async def _with_stack(self, record: IssueRecord) -> RedactedIssue:
        return RedactedIssue(record, await self._source.latest_event(record.issue.id))

    async def _with_releases(self, match: _IssueMatch) -> Issue:
        """Fetch the whole issue: a search result lacks the first release, and counts only the period searched."""
        record = await self._source.issue(match.redacted.record.issue.id) or match.redacted.record
        reason = {
            MatchStrength.STOCK_MESSAGE: "same message, first seen in the day before the ticket",
            MatchStrength.MESSAGE: "same message",
            MatchStrength.PLACE: f"same exception in {match.place}",
            MatchStrength.PLACE_AND_MESSAGE: f"same exception and message in {match.place}",
        }
        # Keep the earlier title. A newer one may come from a newer event, whose user's name we could not mask.
        issue = record.issue.model_copy(update={"title": match.redacted.record.issue.title})
        return replace(match.redacted, record=replace(record, issue=issue)).in_full(reason[match.strength])


def _match(ticket_error: TicketError, redacted: RedactedIssue) -> _IssueMatch | None:
    raised = max(redacted.chain, key=ticket_error.strength, default=None)
    if not raised or not (strength := ticket_error.strength(raised)):
        return None
    place = redacted.record.issue.short_id
    if raised.stack.frames:
        frame = innermost_own_frame(raised.stack)
        place = function_name(frame) or re.split(r"[/\\]", frame.file)[-1]
    return _IssueMatch(redacted, strength, shortened(place, LONGEST_PLACE))


def _is_specific(match: _IssueMatch, around: datetime | None) -> bool:
    """A bare "division by zero" could come from anywhere, unless the issue began just before the ticket."""
    if match.strength > MatchStrength.STOCK_MESSAGE:
        return True
    began = match.redacted.record.issue.first_seen
    return bool(around and began and timedelta() <= around - began <= NEAR_THE_TICKET)


def _time_apart(record: IssueRecord, around: datetime | None) -> timedelta:
    """How far the ticket's time lies outside the time in which the issue was seen."""
    first, last = record.issue.first_seen, record.issue.last_seen
    return max(first - around, around - last, timedelta()) if around and first and last else timedelta()


def _page(issues: list[Issue], total: int, limit: int) -> Issues:
    more = f"There are more. Narrow the search, or raise limit (at most {MOST_ISSUES})." if total > limit else None
    return Issues(issues=issues[:limit], more=more)
