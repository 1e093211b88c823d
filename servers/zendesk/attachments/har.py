"""A browser's network recording, as a log of one line for each request.

Only named fields are kept. Cookies, credentials, request bodies and the bodies of successful responses never are.
"""

import base64
from contextlib import suppress
from typing import Any

LONGEST_BODY = 64_000
_HEADERS = ("request-id", "correlation-id", "sentry-id", "version", "release")


def as_log_entry(item: Any) -> str:
    entry = _as_object(item)
    request, response = _as_object(entry.get("request")), _as_object(entry.get("response"))
    status = response.get("status")
    failure = response.get("_error") or entry.get("_error")
    failed = not isinstance(status, int) or status <= 0 or status >= 400
    harmless = status in (401, 404) or "ABORTED" in str(failure) or "BLOCKED_BY_CLIENT" in str(failure)
    level = "INFO"
    if failed:
        level = "WARN" if harmless else "ERROR"
    outcome = failure or (f"{status} {response.get('statusText') or ''}" if status else "no response")
    url = str(request.get("url"))
    took = entry.get("time")
    headers = response.get("headers")
    fields = [
        entry.get("startedDateTime"),
        level,
        outcome,
        request.get("method"),
        "data:" if url.startswith("data:") else url,
        f"({took:.0f} ms)" if isinstance(took, int | float) else None,
        *(_header(header) for header in (headers if isinstance(headers, list) else ())),
    ]
    summary = " ".join(" ".join(str(field) for field in fields if field).split())
    body = _body(_as_object(response.get("content"))) if failed else ""
    return "".join([summary, "\n", *(f"  {line}\n" for line in body.splitlines())])


def _as_object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _header(header: Any) -> str | None:
    name = str(_as_object(header).get("name")).lower()
    return f"{name}: {header.get('value')}" if name.endswith(_HEADERS) else None


def _body(content: dict[str, Any]) -> str:
    text = str(content.get("text") or "")
    if content.get("encoding") == "base64":
        with suppress(ValueError):
            text = base64.b64decode(text).decode()
    # Whole lines only, since half of a secret could not be recognised.
    return text if len(text) <= LONGEST_BODY else text[:LONGEST_BODY].rpartition("\n")[0]
