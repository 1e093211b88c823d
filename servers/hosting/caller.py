"""Who is calling."""

from dataclasses import dataclass
from typing import Any

from mcp.server import ServerRequestContext

VISIT_KEY = "triage.visit"  # in the ASGI scope of a request that has passed the gate

Context = ServerRequestContext[Any]


@dataclass(frozen=True)
class Caller:
    name: str
    may_write: bool


@dataclass
class Visit:
    caller: Caller
    audited: bool = False


# Whoever starts a stdio or in-process server holds its credentials already.
LOCAL = Caller("local", may_write=True)


def visit_of(context: Context) -> Visit:
    """An HTTP request that has not passed the gate raises KeyError, and is never taken for a local one."""
    visit: Visit = Visit(LOCAL) if context.request is None else context.request.scope[VISIT_KEY]
    return visit
