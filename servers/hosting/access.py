"""Who may call an HTTP server, and how often. A caller's token is read here and goes no further."""

import hashlib
import hmac
import math
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass

import limits
import structlog
from limits.aio.storage import MemoryStorage
from limits.aio.strategies import FixedWindowRateLimiter
from mcp.server.auth.provider import AccessToken, TokenVerifier

from servers.common.errors import ConfigError
from servers.common.schema import ACCESS_SCOPES
from servers.common.settings import Settings
from servers.hosting.errors import RequestRefused

# A batch at full speed makes about 350 calls a second. The window is short so that a wait fits a call's deadline.
DEFAULT_RATE_LIMIT = "2500/5 seconds"
STRONG_TOKEN_CHARACTERS = 20

_TOKEN_ENTRY = re.compile(r"([\w.@-]+):(read|write|route):([!-~]+)")
_TOKENS_FORMAT = "name:read:TOKEN, name:write:TOKEN or name:route:TOKEN, separated by commas"

log = structlog.get_logger()


class AccessPolicy:
    def __init__(self, settings: Settings) -> None:
        if not settings.mentions("TRIAGE_SERVER_TOKENS", "TRIAGE_OAUTH_ISSUER"):
            raise ConfigError(
                f"--http needs authentication. Set TRIAGE_SERVER_TOKENS to {_TOKENS_FORMAT}; or TRIAGE_OAUTH_ISSUER."
            )
        self.static_tokens = _static_tokens(settings) if settings.mentions("TRIAGE_SERVER_TOKENS") else {}
        self.issuer = None
        if settings.mentions("TRIAGE_OAUTH_ISSUER"):
            from servers.hosting.oauth import OAuthIssuer

            audience = settings.env.get("TRIAGE_OAUTH_AUDIENCE", "").strip()
            self.issuer = OAuthIssuer(settings.require("TRIAGE_OAUTH_ISSUER", "the issuer's URL"), audience)
        self._rate = _rate_limit(settings)
        self._limiter = FixedWindowRateLimiter(MemoryStorage())

    async def count_request(self, caller: str) -> None:
        """Raises RequestRefused when the caller is past its limit."""
        if not await self._limiter.hit(self._rate, caller):
            window = await self._limiter.get_window_stats(self._rate, caller)
            wait = max(1, math.ceil(window.reset_time - time.time()))
            message = f"{caller} is past its limit of {self._rate}. Try again in {wait} s."
            raise RequestRefused(429, message, retry_after=wait)


@dataclass(frozen=True)
class BearerVerifier(TokenVerifier):
    """Accepts a static token, or a JWT that the issuer made for one of `audiences`."""

    access: AccessPolicy
    audiences: Sequence[str]

    async def verify_token(self, token: str) -> AccessToken | None:
        token = token.strip()
        digest = _digest(token)
        # Digests are of one length, and every one is compared, so the time taken says nothing of any token.
        static = [grant for known, grant in self.access.static_tokens.items() if hmac.compare_digest(known, digest)]
        if static:
            return static[0]
        if self.access.issuer and (claims := await self.access.issuer.verified_claims(token, self.audiences)):
            granted = claims.get("scope") or claims.get("scp")
            scopes = granted if isinstance(granted, list) else str(granted).split()
            return _grant(f"oauth:{claims.get('sub') or claims.get('client_id')}", scopes)
        return None


def _grant(caller: str, scopes: list[str]) -> AccessToken:
    """The token's text is left out, so that no handler can pass it on."""
    highest = max((level for level, scope in enumerate(ACCESS_SCOPES, 1) if scope in scopes), default=0)
    return AccessToken(token="", client_id=caller, scopes=[*ACCESS_SCOPES[:highest]])


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()


def _static_tokens(settings: Settings) -> dict[bytes, AccessToken]:
    """What each token of TRIAGE_SERVER_TOKENS grants, by the token's digest."""
    tokens: dict[bytes, AccessToken] = {}
    entries = re.split(r"[,\n]", settings.require("TRIAGE_SERVER_TOKENS", _TOKENS_FORMAT))
    for number, entry in enumerate(filter(None, map(str.strip, entries)), 1):
        if not (match := _TOKEN_ENTRY.fullmatch(entry)):
            raise ConfigError(
                f"Entry {number} of TRIAGE_SERVER_TOKENS is malformed or lacks its token. Write {_TOKENS_FORMAT}."
            )
        name, scope, token = match.groups()
        if _digest(token) in tokens:
            raise ConfigError(f"Entry {number} of TRIAGE_SERVER_TOKENS repeats a token. Give each entry its own.")
        if len(token) < STRONG_TOKEN_CHARACTERS:
            log.warning("short_token", caller=name, fix="Make one with: openssl rand -hex 32")
        tokens[_digest(token)] = _grant(name, [scope])
    if not tokens:
        raise ConfigError(f"TRIAGE_SERVER_TOKENS names no token. Write {_TOKENS_FORMAT}.")
    return tokens


def _rate_limit(settings: Settings) -> limits.RateLimitItem:
    try:
        (rate,) = limits.parse_many(settings.env.get("TRIAGE_RATE_LIMIT") or DEFAULT_RATE_LIMIT)
    except ValueError:
        rate = None
    if not rate or not rate.amount:
        raise ConfigError(f'TRIAGE_RATE_LIMIT is not a rate. Write it like "100/second" or "{DEFAULT_RATE_LIMIT}".')
    return rate
