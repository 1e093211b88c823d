"""The demo's ticket 1042 and its Sentry issue, replayed on loopback with a delay before every answer."""

import base64
import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

from servers.demo.sentry_data import api_records
from servers.demo.spec import demo_spec
from servers.demo.ticket_data import export_row

TICKET = 1042


@contextmanager
def slow_upstream(delay: float) -> Iterator[tuple[dict[str, str], list[str]]]:
    """Yields the variables that point at it, and the paths that it has been asked for."""
    asked: list[str] = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            self.rfile.read(int(self.headers.get("content-length", 0)))
            asked.append(path := urlsplit(self.path).path.removesuffix(".json"))
            time.sleep(delay)
            answer = answers.get(path, {})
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
        answers = _zendesk(url) | _sentry()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        zendesk = {"ZENDESK_URL": url, "ZENDESK_CLIENT_ID": "bench", "ZENDESK_CLIENT_SECRET": "made-up"}
        try:
            yield zendesk | {"SENTRY_URL": url, "SENTRY_ORG": "tallywick", "SENTRY_AUTH_TOKEN": "made-up"}, asked
        finally:
            server.shutdown()


def _zendesk(url: str) -> dict[str, Any]:
    rows: dict[int, Any] = {spec.id: export_row(spec) | {"result_type": "ticket"} for spec in demo_spec().tickets}
    ticket, last_page = rows[TICKET], {"meta": {"has_more": False}}
    users = {"users": [user for row in rows.values() for user in row["users"]]}
    answers: dict[str, Any] = {}
    for number, row in rows.items():
        answers[f"/api/v2/tickets/{number}"] = {"ticket": row, "users": row["users"]}
        answers[f"/api/v2/tickets/{number}/comments"] = {
            "comments": row["comments"],
            "users": row["users"],
            **last_page,
        }
    for attachment in (each for comment in ticket["comments"] for each in comment["attachments"]):
        path = f"/attachments/token/{attachment['id']}/"
        answers[path] = base64.b64decode(attachment.pop("content_base64"))
        attachment["content_url"] = url + path
    return answers | {
        "/oauth/tokens": {"access_token": "made-up", "expires_in": 1800},
        "/api/v2/users/me": {"user": {"id": 1, "name": "Bench", "role": "agent"}},
        "/api/v2/users/show_many": users,
        "/api/v2/ticket_fields": {"ticket_fields": [], **last_page},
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
