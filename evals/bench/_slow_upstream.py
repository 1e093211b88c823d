"""Zendesk and Sentry on loopback, counting requests: the demo's ticket 1042 with a delay, or a whole queue."""

import base64
import json
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from servers.demo.sentry_data import api_records
from servers.demo.spec import demo_spec
from servers.demo.ticket_data import export_row

TICKET = 1042


Upstream = tuple[dict[str, str], list[str]]  # the variables that point at it, and the paths that it was asked for
Answers = dict[str, Any]  # by path: bytes, JSON, or a function of the query string's parameters

_LAST_PAGE = {"meta": {"has_more": False}}
_ACCOUNT = {
    "/oauth/tokens": {"access_token": "made-up", "expires_in": 1800},
    "/api/v2/users/me": {"user": {"id": 1, "name": "Bench", "role": "agent"}},
    "/api/v2/groups": {"groups": [], **_LAST_PAGE},
    "/api/v2/ticket_fields": {"ticket_fields": [], **_LAST_PAGE},
}


@contextmanager
def slow_upstream(delay: float) -> Iterator[Upstream]:
    with _replaying(lambda url: _zendesk(url) | _sentry(), delay) as (env, asked):
        yield env | {"SENTRY_URL": env["ZENDESK_URL"], "SENTRY_ORG": "tallywick", "SENTRY_AUTH_TOKEN": "made-up"}, asked


def searchable_queue(rows: Sequence[dict[str, Any]]) -> AbstractContextManager[Upstream]:
    """Its search knows `status:` and words, all of which must be in a ticket."""

    def search(params: dict[str, str]) -> dict[str, Any]:
        query = params["query"].lower().replace('"', "").replace("status>=", "status:")
        terms = query.split()[1:]  # after type:ticket
        found = [row for row, text in zip(rows, texts, strict=True) if all(term in text for term in terms)]
        end = int(params["page"]) * int(params["per_page"])
        page = found[end - int(params["per_page"]) : end]
        page = [row | {"group_id": (row["group"] or {}).get("id")} for row in page]
        users = [user for row in page for user in row["users"]]
        return {"results": page, "users": users, "next_page": "more" if len(found) > end else None}

    texts = [f"status:{row['status']} {row['subject']} {json.dumps(row['comments'])}".lower() for row in rows]
    return _replaying(lambda _: _ACCOUNT | _tickets(rows) | {"/api/v2/search": search}, 0)


@contextmanager
def _replaying(answers_at: Callable[[str], Answers], delay: float) -> Iterator[Upstream]:
    asked: list[str] = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            self.rfile.read(int(self.headers.get("content-length", 0)))
            asked.append(path := urlsplit(self.path).path.removesuffix(".json"))
            time.sleep(delay)
            answer = answers.get(path, {})
            if callable(answer):
                answer = answer(dict(parse_qsl(urlsplit(self.path).query)))
            body = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
            self.send_response(200 if path in answers else 404)
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        answers = answers_at(url)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield {"ZENDESK_URL": url, "ZENDESK_CLIENT_ID": "bench", "ZENDESK_CLIENT_SECRET": "made-up"}, asked
        finally:
            server.shutdown()


def _tickets(rows: Collection[dict[str, Any]]) -> Answers:
    def show_many(params: dict[str, str]) -> dict[str, Any]:
        found = [row for row in rows if str(row["id"]) in params["ids"].split(",")]
        return {"tickets": found, "users": [user for row in found for user in row["users"]]}

    answers: Answers = {"/api/v2/tickets/show_many": show_many}
    for row in rows:
        path = f"/api/v2/tickets/{row['id']}"
        answers[path] = {"ticket": row, "users": row["users"]}
        answers[f"{path}/comments"] = {"comments": row["comments"], "users": row["users"], **_LAST_PAGE}
    return answers


def _zendesk(url: str) -> Answers:
    rows: dict[int, Any] = {spec.id: export_row(spec) | {"result_type": "ticket"} for spec in demo_spec().tickets}
    ticket = rows[TICKET]
    users = {"users": [user for row in rows.values() for user in row["users"]]}
    answers = _ACCOUNT | _tickets(rows.values())
    for attachment in (each for comment in ticket["comments"] for each in comment["attachments"]):
        path = f"/attachments/token/{attachment['id']}/"
        answers[path] = base64.b64decode(attachment.pop("content_base64"))
        attachment["content_url"] = url + path
    return answers | {
        "/api/v2/users/show_many": users,
        "/api/v2/search": {"results": list(rows.values())[:10], "count": 10, "next_page": None, **users},
    }


def _sentry() -> dict[str, Any]:
    answers: dict[str, Any] = {"issues": []}
    for issue, *events in map(api_records, demo_spec().issues):
        answers["issues"].append(issue)
        answers[f"issues/{issue['id']}"] = issue
        for event in events:
            answers[f"issues/{issue['id']}/events/latest"] = event
            answers[f"issues/{issue['id']}/events/{event['eventID']}"] = event
            answers[f"eventids/{event['eventID']}"] = {"groupId": issue["id"], "event": event}
    return {f"/api/0/organizations/tallywick/{path}/": answer for path, answer in answers.items()}
