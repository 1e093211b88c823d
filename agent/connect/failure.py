"""What can go wrong with a call, and which of it is worth another try."""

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
_STATUSES: dict[int, tuple[FailureKind, str]] = {
    401: ("denied", "Check the token in the entry's Authorization header."),
    403: ("denied", "The token lacks a scope, or a proxy forbids the request."),
    405: ("invalid", "Check the entry's url and type."),
    413: ("invalid", "Raise the size limit of the server's proxy."),
    421: ("denied", "Start the server with --public-url naming this address."),
}


class CallFailed(Exception):
    """A call that failed for good. The message says what failed, after how many tries, and what to do."""

    def __init__(self, server: str, kind: FailureKind, message: str) -> None:
        super().__init__(message)
        self.server = server
        self.kind = kind


class ToolFailed(CallFailed):
    """The server was reached, and itself said that the call failed. Only our own servers name a kind."""

    def __init__(self, server: str, kind: FailureKind | None, message: str) -> None:
        super().__init__(server, kind or "invalid", message)
        self.ours = kind is not None


class Fault(Exception):
    """Why one try failed. With no `kind`, another try may do better."""

    def __init__(self, cause: str, advice: str, kind: FailureKind | None = None) -> None:
        super().__init__(cause)
        self.advice = advice
        self.kind = kind
        self.wait: float | None = None  # what the server asked for
        self.status: int | None = None

    @property
    def rate_limited(self) -> bool:
        return self.status == HTTPStatus.TOO_MANY_REQUESTS


class Refused(httpx2.RequestError):
    """An HTTP error status. The SDK drops the status of a response, but hands a RequestError to the caller."""

    def __init__(self, response: httpx2.Response) -> None:
        super().__init__(f"HTTP {response.status_code}")
        self.status = response.status_code
        self.wait = requested_wait(response.headers)


def failure_kind(details: object) -> FailureKind | None:
    """The kind that one of our servers named in a reply, which may hold anything."""
    kind = details.get(FAILURE_KEY) if isinstance(details, dict) else None
    return kind if kind in get_args(FailureKind) else None


def diagnose(error: BaseException) -> Fault:
    """The text of a network error is never used, since it can quote a header."""
    match error:
        case Fault():
            return error
        case BaseExceptionGroup():
            return diagnose(error.exceptions[0])
        case ConnectionClosedError(__cause__=Exception() as cause):
            return diagnose(cause)
        case httpx2.HTTPStatusError():
            return _of_status(Refused(error.response))
        case Refused():
            return _of_status(error)
        case httpx2.RequestError() if _caused_by(error, ssl.SSLCertVerificationError):
            return Fault("its certificate is not trusted", "Set SSL_CERT_FILE to your authority's.", "denied")
        case httpx2.ConnectError() | httpx2.ConnectTimeout():
            return Fault("could not connect", _CHECK_URL)
        case httpx2.RequestError():
            return Fault(f"the connection dropped, {type(error).__name__}", CHECK_SERVER)
        case ConnectionClosedError() | SessionNotFoundError():
            return Fault("the connection closed", CHECK_SERVER)
        case MCPError():
            return _of_reply(error)
    return Fault(f"a malformed reply, {type(error).__name__}", "Check that this is an MCP server.")


def _of_status(refused: Refused) -> Fault:
    if refused.status == HTTPStatus.TOO_MANY_REQUESTS:
        kind, advice = None, "Lower --concurrency, or raise the server's rate limit."
    elif refused.status >= 500 or refused.status in (404, 408):
        kind, advice = None, _CHECK_URL
    else:
        kind, advice = _STATUSES.get(refused.status, ("invalid", "Check the entry's url and type."))
    fault = Fault(f"{refused} {httpx2.codes.get_reason_phrase(refused.status)}".strip(), advice, kind)
    fault.status, fault.wait = refused.status, refused.wait
    return fault


def _of_reply(error: MCPError) -> Fault:
    if error.code == types.PARSE_ERROR:
        return Fault("a malformed reply", "Check that this is an MCP server.")
    if error.code == types.METHOD_NOT_FOUND and error.message == "Not Found":
        return Fault("HTTP 404 Not Found", _CHECK_URL)  # a proxy says this for a moment during a deployment
    if error.code == types.INTERNAL_ERROR and error.message == "Server returned an error response":
        return Fault("HTTP 400 Bad Request", _CHECK_URL)  # older servers say this of a session lost in a restart
    if kind := failure_kind(error.data):
        return Fault(error.message, "", kind)
    if error.code in (types.INVALID_PARAMS, types.METHOD_NOT_FOUND):
        return Fault(error.message, "Check that the entry names the right server.", "invalid")
    if error.code == types.INTERNAL_ERROR:
        return Fault(error.message, CHECK_SERVER, "unavailable")
    return Fault(error.message, _CHECK_URL)  # such as a lost session or protocol version: a new connection mends it


def _caused_by(error: BaseException | None, kind: type[BaseException]) -> bool:
    return error is not None and (isinstance(error, kind) or _caused_by(error.__cause__ or error.__context__, kind))
