"""A request that is turned away before it reaches MCP."""

from starlette.responses import JSONResponse, Response

_OUTCOMES = {
    401: "unauthenticated",
    403: "forbidden",
    413: "too_large",
    421: "forbidden",
    429: "rate_limited",
    503: "unavailable",
}


class Refusal(Exception):
    def __init__(self, status: int, message: str, *, wait: int | None = None, oauth_error: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.outcome = _OUTCOMES.get(status, "malformed")
        self._wait = wait
        self._oauth_error = oauth_error

    def response(self, metadata_url: str | None) -> Response:
        headers = {"retry-after": str(self._wait)} if self._wait else {}
        if self.status == 401 or self._oauth_error:
            challenge = {"realm": "triage", "error": self._oauth_error}
            if metadata_url:
                challenge |= {"resource_metadata": metadata_url, "scope": "read"}
            fields = ", ".join(f'{name}="{value}"' for name, value in challenge.items() if value)
            headers["www-authenticate"] = f"Bearer {fields}"
        body = {"error": self._oauth_error or self.outcome, "error_description": str(self)}
        return JSONResponse(body, self.status, headers)
