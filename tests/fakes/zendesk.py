"""A Zendesk account on loopback, with the real one's traps: see each comment. It has met no live account."""

import asyncio
import base64
import html
import math
import re
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, RedirectResponse, Response

from tests.fakes.loopback import serve
from tests.fakes.quota import FixedWindow

CLIENT_ID, CLIENT_SECRET = "triage", "made-up-client-secret"
OAUTH_TOKEN = "made-up-oauth-token"
EMAIL, API_TOKEN = "bot@vendor.example", "made-up-api-token"
BOT, AGENT, CUSTOMER = 1, 2, 3
STATUSES = ("new", "open", "pending", "hold", "solved", "closed")
AUDITED = ("subject", "status", "priority", "type", "tags", "requester_id", "group_id", "assignee_id")


@dataclass
class Seen:
    method: str
    path: str
    params: dict
    headers: dict
    body: dict | None


@dataclass
class Fault:
    pattern: str  # matched against "METHOD /path"
    status: int
    times: int = 1
    headers: dict = field(default_factory=dict)
    body: dict | None = None
    after: bool = False  # do the work first, as when a reply is lost


def _text(value):
    return str(value) if isinstance(value, int) else value


def _named(names, ids):
    return [{"id": each, "name": names[each]} for each in ids if each in names]


class FakeZendesk:
    """Use as `with FakeZendesk().serving() as zendesk`, and give `zendesk.env` to the product."""

    def __init__(self):
        self.url = ""
        self.tickets, self.comments, self.files, self.redirects = {}, {}, {}, {}
        self.users = {
            BOT: {"id": BOT, "name": "Triage Bot", "email": EMAIL, "role": "agent"},
            AGENT: {"id": AGENT, "name": "Sam Ortiz", "email": "sam.ortiz@vendor.example", "role": "agent"},
            CUSTOMER: {"id": CUSTOMER, "name": "Dana Whitfield", "email": "dana@customer.example", "role": "end-user"},
        }
        self.audits, self.real_time = {}, False
        self.unindexed = set()  # the search shows a ticket only some minutes after it is made
        self.groups, self.organizations = {}, {}  # names by id
        self.fields, self.faults, self.requests = [], [], []
        self.tokens, self.grants, self.token_seconds = {OAUTH_TOKEN}, 0, None
        self.side_loads, self.ignores_private = True, False
        self.quota, self.update_quota = FixedWindow(700, 60), FixedWindow(100, 60)
        self.delay = 0.0
        self.in_flight = self.most_in_flight = 0
        self.before_update = lambda: None
        self._now = datetime(2026, 3, 1, tzinfo=UTC)
        self._ids = iter(range(1000, 10**9))

    @contextmanager
    def serving(self):
        with serve(self) as self.url:
            yield self

    @property
    def env(self):
        return {"ZENDESK_URL": self.url, "ZENDESK_CLIENT_ID": CLIENT_ID, "ZENDESK_CLIENT_SECRET": CLIENT_SECRET}

    def add_ticket(self, ticket_id, subject, description, *, attachments=(), **fields):
        self.comments[ticket_id], self.audits[ticket_id] = [], []
        ticket = {
            "id": ticket_id,
            "url": f"{self.url}/api/v2/tickets/{ticket_id}.json",
            "subject": subject,
            "description": description,
            "status": "open",
            "priority": None,
            "type": None,
            "tags": [],
            "requester_id": CUSTOMER,
            "organization_id": None,
            "created_at": self._tick(),
            **fields,
        }
        comment = self._comment(ticket, description, attachments=list(attachments))
        created = [
            {"type": "Create", "field_name": name, "value": _text(ticket[name])} for name in AUDITED if name in ticket
        ]
        self.audits[ticket_id].append({"author_id": CUSTOMER, "created_at": ticket["created_at"], "events": created})
        self.tickets[ticket_id] = ticket  # last, as the server's thread may be searching
        return comment

    def change(self, ticket_id, *, by=AGENT, via="web", **fields):
        """A trigger's change is in the audit of whoever fired it, and only its own `via` tells it apart."""
        ticket = self.tickets[ticket_id]
        own_via = {"via": {"channel": "rule"}} if via == "rule" else {}
        events = [
            {"type": "Change", "field_name": name, "previous_value": _text(ticket.get(name)), "value": _text(value)}
            | own_via
            for name, value in fields.items()
            if ticket.get(name) != value
        ]
        now, channel = self._tick(), "api" if own_via else via
        self.audits[ticket_id].append(
            {"author_id": by, "created_at": now, "via": {"channel": channel}, "events": events}
        )
        ticket.update(fields, updated_at=now)

    def add_comment(self, ticket_id, body, **fields):
        return self._comment(self.tickets[ticket_id], body, **fields)

    def _comment(self, ticket, body, *, author_id=CUSTOMER, public=True, **fields):
        markup = "<div>" + html.escape(body).replace("\n", "<br>") + "</div>"
        comment = {
            "id": next(self._ids),
            "type": "Comment",
            "author_id": author_id,
            "public": public,
            "body": body,
            "plain_body": body,
            "html_body": markup,
            "attachments": [],
            "created_at": self._tick(),
            **fields,
        }
        self.comments[ticket["id"]].append(comment)
        ticket["updated_at"] = comment["created_at"]
        return comment

    def attachment(self, name, content, *, redirect=None, **fields):
        number = next(self._ids)
        path = f"/attachments/token/t{number}/"
        self.files[path] = content
        if redirect:
            self.redirects[path] = redirect
        url = f"{self.url}{path}?name={name}"
        return {"id": number, "file_name": name, "size": len(content), "content_url": url, **fields}

    def fail(self, pattern, status, **how):
        self.faults.append(Fault(pattern, status, **how))

    def notes(self, ticket_id):
        return [comment for comment in self.comments[ticket_id] if comment["author_id"] == BOT]

    def seen(self, pattern):
        return [each for each in self.requests if re.search(pattern, f"{each.method} {each.path}")]

    async def __call__(self, scope, receive, send):
        request = Request(scope, receive)
        try:
            body = await request.json() if request.method != "GET" else None
        except ClientDisconnect:
            return
        path = request.url.path.removesuffix(".json")
        self.requests.append(
            seen := Seen(request.method, path, dict(request.query_params), dict(request.headers), body)
        )
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        await asyncio.sleep(self.delay)
        self.in_flight -= 1
        allowed, headers = self._count(seen)
        response = self._answer_or_fail(seen) if allowed else Response("<html>Sorry</html>", 429)
        response.headers.update(headers)
        response.set_cookie("_zendesk_session", "made-up-session")
        await response(scope, receive, send)

    def _count(self, seen):
        """Updates have a lower limit of their own, and count towards the account's too."""
        if not seen.path.startswith("/api/"):
            return True, {}
        allowed, remaining, ends = self.quota.take()
        limit, reset = self.quota.limit, math.ceil(ends - self.quota.clock())
        headers = {"ratelimit-limit": limit, "ratelimit-remaining": remaining, "ratelimit-reset": reset}
        headers |= {"x-rate-limit": limit, "x-rate-limit-remaining": remaining}
        if allowed and seen.method == "PUT":
            allowed, remaining, ends = self.update_quota.take()
            limit, reset = self.update_quota.limit, math.ceil(ends - self.update_quota.clock())
            headers["zendesk-ratelimit-tickets-update"] = f"total={limit}; remaining={remaining}; resets={reset}"
        if not allowed:
            headers["retry-after"] = reset
        return allowed, {name: str(value) for name, value in headers.items()}

    def _answer_or_fail(self, seen):
        request = f"{seen.method} {seen.path}"
        if not (fault := next((each for each in self.faults if each.times and re.search(each.pattern, request)), None)):
            return self._answer(seen)
        if fault.after:
            self._answer(seen)
        fault.times -= 1
        kind, content = (JSONResponse, fault.body) if fault.body else (Response, "<html>Sorry</html>")
        return kind(content, fault.status, fault.headers)

    def _answer(self, seen):
        if seen.path == "/oauth/tokens":
            return self._grant(seen.body)
        basic = base64.b64encode(f"{EMAIL}/token:{API_TOKEN}".encode()).decode()
        known = seen.headers.get("authorization") in {f"Basic {basic}", *(f"Bearer {each}" for each in self.tokens)}
        path = seen.path.removeprefix("/api/v2/")
        if path == "users/me":  # 200, even for a stranger
            return JSONResponse({"user": self.users[BOT] if known else {"id": None, "name": "Anonymous user"}})
        if not known:
            return JSONResponse({"error": "Couldn't authenticate you"}, 401)
        if path in self.redirects:
            return RedirectResponse(self.redirects[path], 302)
        if path in self.files:
            return Response(self.files[path])
        if path == "search":
            return self._search(seen.params)
        if path == "ticket_fields":
            return JSONResponse(self._paged("ticket_fields", self.fields, seen.params))
        if path == "groups":
            return JSONResponse(self._paged("groups", _named(self.groups, self.groups), seen.params))
        if path == "tickets/show_many":  # leaves out the numbers that do not exist
            found = [self.tickets[each] for each in map(int, seen.params["ids"].split(",")) if each in self.tickets]
            return JSONResponse({"tickets": found, **self._side_load(each["requester_id"] for each in found)})
        if path == "users/show_many":
            return JSONResponse(self._users(map(int, seen.params["ids"].split(","))))
        if (found := re.fullmatch(r"tickets/(\d+)(/comments|/audits)?", path)) and (
            ticket := self.tickets.get(int(found[1]))
        ):
            if seen.method == "PUT":
                return self._update(ticket, seen.body["ticket"])
            if not found[2]:
                names = {
                    f"{kind}s": _named(known, [ticket.get(f"{kind}_id")])
                    for kind, known in (("group", self.groups), ("organization", self.organizations))
                    if kind in seen.params.get("include", "")
                }
                return JSONResponse({"ticket": ticket, **self._side_load([ticket["requester_id"]]), **names})
            if found[2] == "/audits":
                return JSONResponse(self._paged("audits", self.audits[ticket["id"]], seen.params))
            page = self._paged("comments", self.comments[ticket["id"]], seen.params)
            return JSONResponse(page | self._side_load(each["author_id"] for each in page["comments"]))
        return JSONResponse({"error": "RecordNotFound", "description": "Not found"}, 404)

    def _grant(self, body):
        if (body["grant_type"], body["client_id"], body["client_secret"]) != (
            "client_credentials",
            CLIENT_ID,
            CLIENT_SECRET,
        ):
            return JSONResponse({"error": "invalid_client"}, 401)
        self.grants += 1
        self.tokens.add(token := f"granted-{self.grants}")
        return JSONResponse({"access_token": token, "expires_in": self.token_seconds or body.get("expires_in")})

    def _paged(self, key, items, params):
        """The last page can be empty, and has a `links.next` all the same."""
        start, size = int(params.get("page[after]", 0)), min(100, int(params["page[size]"]))
        page = items[start : start + size]
        meta = {"has_more": len(page) == size, "after_cursor": str(start + size)}
        return {key: page, "meta": meta, "links": {"next": f"{self.url}/never"}}

    def _search(self, params):
        """Matches raw text, a bare word as a prefix, wants every word, pages by offset only and stops at 1,000."""
        page, size = int(params.get("page", 1)), min(100, int(params.get("per_page", 100)))
        if "page[size]" in params or (page - 1) * size >= 1000:
            return JSONResponse({"error": "invalid"}, 400 if "page[size]" in params else 422)
        terms = re.findall(
            r'(-?)(?:(\w+):|(status>=|status<|created<|updated>|updated<=))?("[^"]*"\*?|\S+)', params["query"].lower()
        )
        found = [
            ticket | {"result_type": "ticket"}
            for ticket in reversed(list(self.tickets.values()))
            if ticket["id"] not in self.unindexed
            and all(self._has(ticket, key or bound, value) != bool(negated) for negated, key, bound, value in terms)
        ]
        if params.get("sort_by") == "updated_at":
            found.sort(key=lambda ticket: ticket["updated_at"], reverse=params["sort_order"] == "desc")
        results = found[(page - 1) * size : page * size]
        following = f"{self.url}/never" if len(found) > page * size else None
        users = self._side_load(each["requester_id"] for each in results)
        return JSONResponse({"results": results, "count": len(found), "next_page": following, **users})

    def _has(self, ticket, key, given):
        value = given.rstrip("*").strip('"')
        if key in ("status", "priority"):
            return ticket[key] == value
        if key == "status>=":
            return ticket["status"] in STATUSES[STATUSES.index(value) :]
        if key == "status<":
            return ticket["status"] in STATUSES[: STATUSES.index(value)]
        if key == "created<":
            return ticket["created_at"] < value.upper()
        if key == "updated>":
            return ticket["updated_at"] > value.upper()
        if key == "updated<=":
            return ticket["updated_at"] <= value.upper()
        if key in ("type", "tags"):
            return value in ("ticket", *ticket["tags"])
        text = " ".join((ticket["subject"], *(each["body"] for each in self.comments[ticket["id"]]))).lower()
        end = r"(?![^\W_])" if given.endswith('"') else ""
        return value in text and bool(re.search(rf"(?<![^\W_]){re.escape(value)}{end}", text))

    def _update(self, ticket, change):
        self.before_update()
        if "safe_update" in change and change.get("updated_stamp") != ticket["updated_at"]:
            return JSONResponse({"error": "UpdateConflict"}, 409)
        if ticket["status"] == "closed":
            details = {"status": [{"description": "closed prevents ticket update"}]}
            return JSONResponse({"error": "RecordInvalid", "details": details}, 422)
        if fields := {name: change[name] for name in ("priority", "type", "group_id", "tags") if name in change}:
            self.change(ticket["id"], by=BOT, via="api", **fields)  # `tags` replaces them all
        if not (given := change.get("comment")):
            return JSONResponse({"ticket": ticket, "audit": self.audits[ticket["id"]][-1]})
        public = self.ignores_private or given.get("public", self.comments[ticket["id"]][0]["public"])
        markup = given["html_body"].encode()[:65_536].decode(errors="ignore")  # cut without a word
        text = html.unescape(re.sub("<[^>]*>", "", markup.replace("<br>", "\n")))
        comment = self.add_comment(ticket["id"], text, author_id=BOT, public=public, html_body=markup)
        return JSONResponse({"ticket": ticket, "audit": {"events": [comment]}})

    def _side_load(self, ids):
        return self._users(ids) if self.side_loads else {}

    def _users(self, ids):
        return {"users": [self.users[each] for each in set(ids) if each in self.users]}

    def _tick(self):
        self._now = datetime.now(UTC) if self.real_time else self._now + timedelta(minutes=1)
        return f"{self._now:%Y-%m-%dT%H:%M:%SZ}"
