"""Who may call an HTTP server, and how often. A caller's token is read here and goes no further."""

import hashlib
import hmac
import math
import re
import time
from collections.abc import Sequence

import limits
import structlog
from limits.aio.storage import MemoryStorage
from limits.aio.strategies import FixedWindowRateLimiter

from servers.common.errors import ConfigError
from servers.common.settings import Settings
from servers.hosting.caller import Caller
from servers.hosting.refusal import Refusal

# A batch at full speed makes about 350 calls a second. The window is short so that a wait fits a call's deadline.
DEFAULT_RATE_LIMIT = "2500/5 seconds"
STRONG_TOKEN_CHARACTERS = 20

_ENTRY = re.compile(r"([\w.@-]+):(read|write):([!-~]+)")
_FORM = "name:read:TOKEN or name:write:TOKEN, separated by commas"

log = structlog.get_logger()


class Access:
    def __init__(self, settings: Settings) -> None:
        if not settings.mentions("TRIAGE_SERVER_TOKENS", "TRIAGE_OAUTH_ISSUER"):
            raise ConfigError(
                f"--http needs authentication. Set TRIAGE_SERVER_TOKENS to {_FORM}; or TRIAGE_OAUTH_ISSUER."
            )
        self._tokens = _static_tokens(settings) if settings.mentions("TRIAGE_SERVER_TOKENS") else {}
        self.issuer = None
        if settings.mentions("TRIAGE_OAUTH_ISSUER"):
            from servers.hosting.oauth import Issuer

            self.issuer = Issuer(settings.require("TRIAGE_OAUTH_ISSUER", "the issuer's URL"))
        self._rate = _rate_limit(settings)
        self._limiter = FixedWindowRateLimiter(MemoryStorage())

    async def identify(self, authorization: str, audiences: Sequence[str]) -> Caller:
        """Raises Refusal."""
        scheme, _, token = authorization.partition(" ")
        token = token.strip()
        if scheme.lower() != "bearer" or not token:
            raise Refusal(401, "Send the header Authorization: Bearer TOKEN.")
        digest = _digest(token)
        # Digests are of one length, and every one is compared, so the time taken says nothing of any token.
        if matches := [caller for known, caller in self._tokens.items() if hmac.compare_digest(known, digest)]:
            return matches[0]
        if self.issuer:
            return await self.issuer.identify(token, audiences)
        raise Refusal(401, "This token is not known here.", oauth_error="invalid_token")

    async def count_request(self, caller: Caller) -> None:
        """Raises Refusal when the caller is past its limit."""
        if not await self._limiter.hit(self._rate, caller.name):
            window = await self._limiter.get_window_stats(self._rate, caller.name)
            wait = max(1, math.ceil(window.reset_time - time.time()))
            raise Refusal(429, f"{caller.name} is past its limit of {self._rate}. Try again in {wait} s.", wait=wait)


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()


def _static_tokens(settings: Settings) -> dict[bytes, Caller]:
    tokens: dict[bytes, Caller] = {}
    entries = re.split(r"[,\n]", settings.require("TRIAGE_SERVER_TOKENS", _FORM))
    for number, entry in enumerate(filter(None, map(str.strip, entries)), 1):
        if not (match := _ENTRY.fullmatch(entry)):
            raise ConfigError(f"Entry {number} of TRIAGE_SERVER_TOKENS is malformed or lacks its token. Write {_FORM}.")
        name, scope, token = match.groups()
        if _digest(token) in tokens:
            raise ConfigError(f"Entry {number} of TRIAGE_SERVER_TOKENS repeats a token. Give each entry its own.")
        if len(token) < STRONG_TOKEN_CHARACTERS:
            log.warning("short_token", caller=name, fix="Make one with: openssl rand -hex 32")
        tokens[_digest(token)] = Caller(name, may_write=scope == "write")
    if not tokens:
        raise ConfigError(f"TRIAGE_SERVER_TOKENS names no token. Write {_FORM}.")
    return tokens


def _rate_limit(settings: Settings) -> limits.RateLimitItem:
    try:
        (rate,) = limits.parse_many(settings.env.get("TRIAGE_RATE_LIMIT") or DEFAULT_RATE_LIMIT)
    except ValueError:
        rate = None
    if not rate or not rate.amount:
        raise ConfigError(f'TRIAGE_RATE_LIMIT is not a rate. Write it like "100/second" or "{DEFAULT_RATE_LIMIT}".')
    return rate
