"""The errors of a call, and which of them are worth another try."""

import ssl
from http import HTTPStatus
from typing import get_args

import httpx2
from mcp import types
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

from servers.common.errors import FailureKind
from servers.common.retry import requested_wait
from servers.common.schema import FAILURE_KEY

CHECK_SERVER = "Check that the server is running, and read its log."
_CHECK_URL = "Check its url, and that the server is running."
_FINAL_STATUSES: dict[int, tuple[FailureKind, str]] = {
    401: ("denied", "Check the token in the entry's Authorization header."),
    403: ("denied", "The token lacks a scope, or a proxy forbids the request."),
    413: ("invalid", "Raise the size limit of the server's proxy."),
    421: ("denied", "Start the server with --public-url naming this address."),
}


class CallFailed(Exception):
    """A call that will not be tried again. The message says what failed, after how many tries, and what to do."""

    def __init__(self, server: str, kind: FailureKind, message: str) -> None:
        super().__init__(message)
        self.server = server
        self.kind = kind


class ToolFailed(CallFailed):
    """The server was reached, and the tool reported an error."""

    def __init__(self, server: str, kind: FailureKind | None, message: str) -> None:
        super().__init__(server, kind or "invalid", message)
        self.names_kind = kind is not None  # only our own servers do


class TransportError(Exception):
    """Why one try failed. It has a `kind` only if another try would fail in the same way."""

    def __init__(self, cause: str, advice: str, kind: FailureKind | None = None) -> None:
        super().__init__(cause)
        self.advice = advice
        self.kind = kind
        self.wait: float | None = None  # seconds, from Retry-After
        self.status: int | None = None

    @property
    def transient(self) -> bool:
        return self.kind is None

    @property
    def rate_limited(self) -> bool:
        return self.status == HTTPStatus.TOO_MANY_REQUESTS


def failure_kind(details: object) -> FailureKind | None:
    """The kind that our servers put in a failed reply's metadata. Another server may put anything there."""
    kind = details.get(FAILURE_KEY) if isinstance(details, dict) else None
    return kind if kind in get_args(FailureKind) else None


def as_transport_error(error: BaseException) -> TransportError:
    """Classify whatever the SDK raised. A network error's own text is never used, since it can quote a header."""
    match error:
        case TransportError():
            return error
        case BaseExceptionGroup():
            return as_transport_error(error.exceptions[0])
        case ConnectionClosedError(__cause__=Exception() as cause):
            return as_transport_error(cause)
        case httpx2.HTTPStatusError():
            return status_error(error.response)
        case httpx2.RequestError(__cause__=TransportError() as cause):
            return cause
        case httpx2.RequestError() if _caused_by(error, ssl.SSLCertVerificationError):
            return TransportError("its certificate is not trusted", "Set SSL_CERT_FILE to your authority's.", "denied")
        case httpx2.ConnectError() | httpx2.ConnectTimeout():
            return TransportError("could not connect", _CHECK_URL)
        case httpx2.RequestError():
            return TransportError(f"the connection dropped, {type(error).__name__}", CHECK_SERVER)
        case ConnectionClosedError() | SessionNotFoundError():
            return TransportError("the connection closed", CHECK_SERVER)
        case MCPError():
            return _from_mcp_error(error)
    return TransportError(f"a malformed reply, {type(error).__name__}", "Check that this is an MCP server.")


def status_error(response: httpx2.Response) -> TransportError:
    status = response.status_code
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        kind, advice = None, "Lower --concurrency, or raise the server's rate limit."
    elif status >= 500 or status in (400, 404, 408):
        # A proxy answers 404 during a deployment, and older servers answer 400 for a session lost in a restart.
        kind, advice = None, _CHECK_URL
    else:
        kind, advice = _FINAL_STATUSES.get(status, ("invalid", "Check the entry's url and type."))
    error = TransportError(f"HTTP {status} {httpx2.codes.get_reason_phrase(status)}".strip(), advice, kind)
    error.status, error.wait = status, requested_wait(response.headers)
    return error


def _from_mcp_error(error: MCPError) -> TransportError:
    if error.code == types.PARSE_ERROR:
        return TransportError("a malformed reply", "Check that this is an MCP server.")
    if kind := failure_kind(error.data):
        return TransportError(error.message, "", kind)
    if error.code in (types.INVALID_PARAMS, types.METHOD_NOT_FOUND):
        return TransportError(error.message, "Check that the entry names the right server.", "invalid")
    if error.code == types.INTERNAL_ERROR:
        return TransportError(error.message, CHECK_SERVER, "unavailable")
    return TransportError(error.message, _CHECK_URL)  # such as a lost session, which reconnecting fixes


def _caused_by(error: BaseException | None, kind: type[BaseException]) -> bool:
    if error is None:
        return False
    return isinstance(error, kind) or _caused_by(error.__cause__ or error.__context__, kind)
