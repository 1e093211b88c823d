"""HTTP refusals other than those that the MCP SDK's middleware sends itself."""

from starlette.responses import JSONResponse, Response

# The audit log's outcome for each status with which a request is refused before any tool runs.
REFUSAL_OUTCOMES = {
    401: "unauthenticated",
    403: "forbidden",
    408: "malformed",
    413: "too_large",
    421: "forbidden",
    429: "rate_limited",
    503: "unavailable",
}


class RequestRefused(Exception):
    def __init__(self, status: int, message: str, *, retry_after: int | None = None) -> None:
        super().__init__(message)
        self._status = status
        self._headers = {"retry-after": str(retry_after)} if retry_after else {}

    def response(self) -> Response:
        body = {"error": REFUSAL_OUTCOMES[self._status], "error_description": str(self)}
        return JSONResponse(body, self._status, self._headers)
