"""OAuth 2.1 as a resource server: a JWT counts only if its signature, issuer, audience and expiry all hold."""

import asyncio
import math
import re
import time
from collections.abc import Sequence
from typing import Any

import httpx2
import jwt
import structlog
from mcp.client.auth.utils import build_oauth_authorization_server_metadata_discovery_urls as discovery_urls
from mcp.server.auth.routes import validate_issuer_url
from pydantic import AnyHttpUrl

from servers.common.errors import ConfigError
from servers.common.tls import tls_context
from servers.hosting.errors import RequestRefused

# No HMAC and no "none": a published key must never be able to sign.
ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
KEY_SECONDS = 300  # how long a key that the issuer has withdrawn may still be honoured
STALE_KEY_SECONDS = 3600  # the same, while the issuer cannot be reached
REFETCH_SECONDS = 5  # tokens with unknown key ids cannot make us flood the issuer
FETCH_SECONDS = 5
CLOCK_SKEW_SECONDS = 5
REFUSAL_LOG_SECONDS = 10

_ENTRA = re.compile(
    r"https://(?:login\.microsoftonline\.(?:com|us)|[\w-]+\.ciamlogin\.com)/[^/]+/v2\.0/?", re.IGNORECASE
)
# The issuer cannot be reached, or its answer has the wrong shape.
_FETCH_ERRORS = (httpx2.HTTPError, jwt.PyJWTError, OSError, ValueError, LookupError, TypeError, AttributeError)

log = structlog.get_logger()


class OAuthIssuer:
    """PyJWT's client fetches the keys, and they are cached here.

    Its own cache has no keys to offer while the issuer is down, and tries a failed fetch again for every token.
    """

    def __init__(self, url: str, audience: str | None = None) -> None:
        """`audience` is the issuer's own name for these servers, if that is not their URL."""
        try:
            validate_issuer_url(AnyHttpUrl(url))
        except ValueError:
            raise ConfigError(
                "TRIAGE_OAUTH_ISSUER is not an https URL without a query. Set it to the issuer's."
            ) from None
        self._is_entra = bool(_ENTRA.fullmatch(url))
        if self._is_entra and not audience:
            raise ConfigError(
                "Entra's tokens name an app, not a URL. Set TRIAGE_OAUTH_AUDIENCE to the app's client id."
            )
        self.url = url
        self._audiences = [audience] if audience else []
        self._refusal_logged_at: dict[str, float] = {}
        self._keys: list[dict[str, Any]] = []
        self._fetched_at = self._tried_at = -math.inf
        self._fetching = asyncio.Lock()

    def scopes_to_request(self, resource: str, scopes: Sequence[str]) -> list[str]:
        """Entra takes a bare scope for one of Microsoft Graph's. Its tokens hold the bare names all the same."""
        return [f"{resource}/{scope}" if self._is_entra else scope for scope in scopes]

    async def verified_claims(self, token: str, audiences: Sequence[str]) -> dict[str, Any] | None:
        """None for a token that fails a check. Raises RequestRefused when there are no keys to check it with."""
        try:
            header = jwt.get_unverified_header(token)
            if header.get("alg") not in ALGORITHMS:
                raise jwt.InvalidAlgorithmError
            key = await self._key(header.get("kid"))
            return jwt.decode(
                token,
                jwt.PyJWK(key, key.get("alg") or header["alg"]),
                algorithms=ALGORITHMS,
                audience=[*audiences, *self._audiences],
                issuer=(self.url.rstrip("/"), self.url.rstrip("/") + "/"),
                leeway=CLOCK_SKEW_SECONDS,
                options={"require": ["exp"]},
            )
        except jwt.PyJWTError as error:
            self._log_refusal(type(error).__name__)
            return None

    def _log_refusal(self, cause: str) -> None:
        """Anyone can send a token, so each cause is logged at most once in a while."""
        if time.monotonic() - self._refusal_logged_at.get(cause, -math.inf) > REFUSAL_LOG_SECONDS:
            self._refusal_logged_at[cause] = time.monotonic()
            log.info("token_refused", cause=cause)

    async def _key(self, key_id: str | None) -> dict[str, Any]:
        expired = time.monotonic() - self._fetched_at > KEY_SECONDS
        # While one request refreshes the keys, others that name a known key do not wait for it.
        if not self._cached_key(key_id) or (expired and not self._fetching.locked()):
            async with self._fetching:
                if time.monotonic() - self._tried_at > REFETCH_SECONDS:
                    await self._refresh_keys()
        if time.monotonic() - self._fetched_at > STALE_KEY_SECONDS:
            raise RequestRefused(503, "The OAuth issuer's keys could not be fetched.", retry_after=REFETCH_SECONDS)
        if key := self._cached_key(key_id):
            return key
        raise jwt.InvalidKeyError

    def _cached_key(self, key_id: str | None) -> dict[str, Any] | None:
        """A token that names no key gets the first."""
        return next((key for key in self._keys if key_id in (None, key.get("kid"))), None)

    async def _refresh_keys(self) -> None:
        try:
            async with asyncio.timeout(FETCH_SECONDS), httpx2.AsyncClient(verify=tls_context()) as http:
                url = await self._keys_url(http)
                headers = {"User-Agent": http.headers["User-Agent"]}  # firewalls often refuse urllib's own
                client = jwt.PyJWKClient(url, cache_jwk_set=False, headers=headers, timeout=FETCH_SECONDS)
                keys = (await asyncio.to_thread(client.fetch_data))["keys"]
            self._keys = [key for key in keys if key.get("use", "sig") == "sig" and key.get("kty") != "oct"]
            self._fetched_at = time.monotonic()
        except _FETCH_ERRORS as error:
            log.error("issuer_keys_unavailable", issuer=self.url, cause=f"{type(error).__name__}: {error}")
        self._tried_at = time.monotonic()

    async def _keys_url(self, http: httpx2.AsyncClient) -> str:
        for url in discovery_urls(self.url, self.url):
            response = await http.get(url)
            if response.is_success and "jwks_uri" in response.text:
                metadata = response.json()
                if metadata["issuer"].rstrip("/") != self.url.rstrip("/"):
                    raise ValueError(f"its metadata names another issuer, {metadata['issuer']}")
                keys_url = httpx2.URL(metadata["jwks_uri"])
                validate_issuer_url(AnyHttpUrl(str(keys_url.copy_with(query=None))))
                return str(keys_url)
        raise ValueError("it publishes no metadata with a jwks_uri")
