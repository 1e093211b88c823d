"""Sentry's web API for one organization, with its habits: fixed issues hidden by default, thin search results,
short pages, a Link header that always has a next page, and a 429 with no Retry-After."""

import asyncio
import re
import time
from contextlib import contextmanager
from fnmatch import fnmatchcase
from zlib import crc32

from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response

from servers.demo.sentry_data import api_records
from tests.fakes.loopback import serve
from tests.fakes.quota import FixedWindow

ORGANIZATION = "tallywick"
TOKEN = "made-up-sentry-token"
REQUESTS_A_SECOND = {"eventids/ID/": 1, "issues/ID/": 5, "issues/": 10, "issues/ID/events/latest/": 15}


class FakeSentry:
    def __init__(self, issues=()):
        """`issues` are IssueSpecs."""
        self.url = ""
        self.issues = {}
        self.events = []
        self.requests = []
        self.failures = []  # what to answer the next requests with: a status or a Response
        self.page_size = 100
        self.reset_in = 1  # seconds, on a 429
        self.quotas = {}  # by endpoint. Self-hosted Sentry has none; see limit_rates
        self.scopes = {"event:read", "org:read"}
        self.searches_across_projects = True
        self.delay = 0
        self.most_open = 0
        self._open = 0
        for spec in issues:
            self.add(spec)

    def add(self, spec):
        issue, *events = api_records(spec)
        self.issues[issue["id"]] = issue
        self.events += events

    def limit_rates(self, clock=time.time):
        self.quotas = {endpoint: FixedWindow(limit, 1, clock) for endpoint, limit in REQUESTS_A_SECOND.items()}

    @property
    def env(self):
        return {"SENTRY_URL": self.url, "SENTRY_ORG": ORGANIZATION, "SENTRY_AUTH_TOKEN": TOKEN}

    @contextmanager
    def running(self):
        with serve(self) as self.url:
            yield self

    async def __call__(self, scope, receive, send):
        request = Request(scope)
        self.requests.append(request)
        self._open += 1
        self.most_open = max(self.most_open, self._open)
        await asyncio.sleep(self.delay)
        self._open -= 1
        await (self._failure() or self._limited(request))(scope, receive, send)

    def _limited(self, request):
        endpoint = re.sub("/[^/]+/", "/ID/", request.url.path.partition(f"/{ORGANIZATION}/")[2], count=1)
        if not (quota := self.quotas.get(endpoint)):
            return self._answer(request)
        allowed, remaining, ends = quota.take()
        response = self._answer(request) if allowed else JSONResponse({"detail": "Too frequent"}, 429)
        for name, value in (("Limit", quota.limit), ("Remaining", remaining), ("Reset", ends)):
            response.headers[f"X-Sentry-Rate-Limit-{name}"] = str(value)
        return response

    def _failure(self):
        failure = self.failures.pop(0) if self.failures else None
        if failure is None or isinstance(failure, Response):
            return failure
        headers = {"X-Sentry-Rate-Limit-Reset": str(round(time.time() + self.reset_in))} if failure == 429 else {}
        return PlainTextResponse("<h1>Error</h1>", failure, headers)

    def _answer(self, request):
        if request.headers.get("authorization") != f"Bearer {TOKEN}":
            return JSONResponse({"detail": "Invalid token"}, 401)
        found = None
        match request.url.path.removeprefix(f"/api/0/organizations/{ORGANIZATION}/").split("/"):
            case ["eventids" | "shortids" | "projects", *_] if "org:read" not in self.scopes:
                return JSONResponse({"detail": "You do not have permission to perform this action."}, 403)
            case ["projects", ""]:
                return JSONResponse([{"id": each} for each in sorted(set(map(_project, self.issues.values())))])
            case ["issues", ""]:
                return self._search(request.query_params)
            case ["issues", issue_id, ""]:
                found = self.issues.get(issue_id)
            case ["issues", issue_id, "events", "latest", ""]:
                found = max(self._events_of(issue_id), key=lambda event: event["dateCreated"], default=None)
            case ["shortids", short_id, ""]:
                issues = (issue for issue in self.issues.values() if issue["shortId"] == short_id.upper())
                found = next(({"groupId": issue["id"], "group": _thin(issue)} for issue in issues), None)
            case ["eventids", event_id, ""]:
                events = (event for event in self.events if event["eventID"] == event_id)
                found = next(({"groupId": each["groupID"], "event": _thin(each)} for each in events), None)
        return JSONResponse(found) if found else JSONResponse({"detail": "The requested resource does not exist"}, 404)

    def _events_of(self, issue_id):
        return [event for event in self.events if event["groupID"] == issue_id]

    def _search(self, params):
        terms = re.findall(r'"([^"]*)"|([\w.]+):(\S+)|(\S+)', params.get("query", "is:unresolved"))
        if any(key not in ("", "is", "error.type") for _, key, _, _ in terms):
            return JSONResponse({"detail": "Invalid search query"}, 400)
        found = [issue for issue in self.issues.values() if all(self._holds(issue, *term) for term in terms)]
        if params["project"] != "-1":
            found = [issue for issue in found if _project(issue) == params["project"]]
        elif not self.searches_across_projects:
            return JSONResponse({"detail": "You do not have the multi project stream feature enabled"}, 400)
        found.sort(key=lambda issue: issue["lastSeen"], reverse=True)
        start = int(params.get("cursor", "0:0:0").split(":")[1])
        end = start + min(int(params.get("limit", 100)), self.page_size)
        link = '<https://elsewhere.example/>; rel="{}"; results="{}"; cursor="0:{}:0"'.format
        links = link("previous", "false", 0), link("next", str(end < len(found)).lower(), end)
        return JSONResponse([_thin(issue) for issue in found[start:end]], headers={"Link": ", ".join(links)})

    def _holds(self, issue, phrase, key, value, word):
        entries = [entry for event in self._events_of(issue["id"]) for entry in event["entries"]]
        raised = [each for entry in entries for each in entry["data"].get("values", [])]
        if key:
            return issue["status"] == value if key == "is" else any(fnmatchcase(each["type"], value) for each in raised)
        return (phrase or word).lower() in issue["title"].lower()


def _project(issue):
    return str(crc32(issue["shortId"].rpartition("-")[0].encode()))


def _thin(record):
    return {key: value for key, value in record.items() if key not in ("firstRelease", "release")}
