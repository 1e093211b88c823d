"""OAuth 2.1 as a resource server: a JWT counts only if its signature, issuer, audience and expiry all hold."""

import asyncio
import math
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
from servers.hosting.caller import Caller
from servers.hosting.refusal import Refusal

# No HMAC and no "none": a published key must never be able to sign.
ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
KEY_SECONDS = 300  # how long a key that the issuer has withdrawn may still be honoured
STALE_KEY_SECONDS = 3600  # the same, while the issuer cannot be reached
REFETCH_SECONDS = 5  # tokens with unknown key ids cannot make us flood the issuer
FETCH_SECONDS = 5
CLOCK_SKEW_SECONDS = 5

log = structlog.get_logger()


class Issuer:
    def __init__(self, url: str) -> None:
        try:
            validate_issuer_url(AnyHttpUrl(url))
        except ValueError:
            raise ConfigError(
                "TRIAGE_OAUTH_ISSUER is not an https URL without a query. Set it to the issuer's."
            ) from None
        self.url = url
        self._keys: list[dict[str, Any]] = []
        self._fetched = self._tried = -math.inf
        self._fetching = asyncio.Lock()

    async def identify(self, token: str, audiences: Sequence[str]) -> Caller:
        """Raises Refusal."""
        try:
            header = jwt.get_unverified_header(token)
            if header.get("alg") not in ALGORITHMS:
                raise jwt.InvalidAlgorithmError
            key = await self._key(header.get("kid"))
            claims = jwt.decode(
                token,
                jwt.PyJWK(key, key.get("alg") or header["alg"]),
                algorithms=ALGORITHMS,
                audience=audiences,
                issuer=(self.url.rstrip("/"), self.url.rstrip("/") + "/"),
                leeway=CLOCK_SKEW_SECONDS,
                options={"require": ["exp"]},
            )
        except jwt.PyJWTError as error:
            message = f"This token is not accepted ({type(error).__name__})."
            raise Refusal(401, message, oauth_error="invalid_token") from None
        granted = claims.get("scope") or claims.get("scp")
        scopes = granted if isinstance(granted, list) else str(granted).split()
        if "read" not in scopes and "write" not in scopes:
            raise Refusal(403, "This token has neither the read nor the write scope.", oauth_error="insufficient_scope")
        return Caller(f"oauth:{claims.get('sub') or claims.get('client_id')}", may_write="write" in scopes)

    async def _key(self, key_id: str | None) -> dict[str, Any]:
        def known() -> dict[str, Any] | None:
            return next((key for key in self._keys if key_id in (None, key.get("kid"))), None)

        expired = time.monotonic() - self._fetched > KEY_SECONDS
        if not known() or (expired and not self._fetching.locked()):
            async with self._fetching:
                if time.monotonic() - self._tried > REFETCH_SECONDS:
                    await self._refresh()
        if time.monotonic() - self._fetched > STALE_KEY_SECONDS:
            raise Refusal(503, "The OAuth issuer's keys could not be fetched.", wait=REFETCH_SECONDS)
        if key := known():
            return key
        raise jwt.InvalidKeyError

    async def _refresh(self) -> None:
        try:
            async with asyncio.timeout(FETCH_SECONDS), httpx2.AsyncClient() as http:
                keys = (await http.get(await self._keys_url(http))).raise_for_status().json()["keys"]
            self._keys = [key for key in keys if key.get("use", "sig") == "sig" and key.get("kty") != "oct"]
            self._fetched = self._tried = time.monotonic()
        except (httpx2.HTTPError, TimeoutError, ValueError, LookupError, TypeError, AttributeError) as error:
            self._tried = time.monotonic()
            log.error("issuer_keys_unavailable", issuer=self.url, cause=f"{type(error).__name__}: {error}")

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
