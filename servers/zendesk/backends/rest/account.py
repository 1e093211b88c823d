"""The account's address and credentials, from the environment. Raises ConfigError, which never quotes a value."""

import base64
import re
from dataclasses import dataclass, field
from typing import Self

import httpx2

from servers.common.errors import ConfigError
from servers.common.settings import Settings

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_SUBDOMAIN = re.compile(r"(?:https://)?([a-z0-9][a-z0-9-]{0,62})(?:\.zendesk\.com(?:/.*)?)?", re.I)
_CLIENT = ("ZENDESK_CLIENT_ID", "ZENDESK_CLIENT_SECRET")
_OAUTH_TOKEN = ("ZENDESK_OAUTH_TOKEN",)
_API_TOKEN = ("ZENDESK_EMAIL", "ZENDESK_API_TOKEN")


@dataclass(frozen=True)
class ZendeskAccount:
    origin: httpx2.URL
    variables: str  # the names of the credentials' environment variables, for messages
    secret: str = field(repr=False)
    header: str | None = field(default=None, repr=False)  # the Authorization header, when it never changes
    client_id: str | None = None  # set instead of `header` when tokens come from an OAuth client
    scope: str = "read"

    @property
    def host(self) -> str:
        return self.origin.netloc.decode()

    def owns(self, url: httpx2.URL) -> bool:
        return (url.scheme, url.netloc) == (self.origin.scheme, self.origin.netloc)

    @classmethod
    def of(cls, settings: Settings) -> Self:
        origin = _origin(settings)
        kinds = (_CLIENT, _OAUTH_TOKEN, _API_TOKEN)
        # A CI job may pass every variable and fill in only some, so a filled one outranks an empty one.
        filled = [kind for kind in kinds if any(settings.env.get(name, "").strip() for name in kind)]
        if not (named := filled or [kind for kind in kinds if settings.mentions(*kind)]):
            others = "ZENDESK_OAUTH_TOKEN, or ZENDESK_EMAIL and ZENDESK_API_TOKEN"
            raise ConfigError(f"Zendesk has no credentials. Set {' and '.join(_CLIENT)} (or {others}).")
        variables = " and ".join(named[0])
        if named[0] == _CLIENT:
            client_id = settings.require("ZENDESK_CLIENT_ID", "the OAuth client's identifier")
            secret = settings.require("ZENDESK_CLIENT_SECRET", "the OAuth client's secret")
            default_scope = "read tickets:write" if settings.allow_writes or settings.allow_routing else "read"
            scope = settings.env.get("ZENDESK_OAUTH_SCOPE") or default_scope
            return cls(origin, variables, secret, client_id=client_id, scope=scope)
        if named[0] == _OAUTH_TOKEN:
            token = settings.require("ZENDESK_OAUTH_TOKEN", "an OAuth access token")
            if not re.fullmatch(r"[!-~]+", token):
                raise ConfigError("ZENDESK_OAUTH_TOKEN has a space or a stray character. Set it to the token alone.")
            return cls(origin, variables, token, header=f"Bearer {token}")
        email = settings.require("ZENDESK_EMAIL", "the address of the agent whose API token it is")
        token = settings.require("ZENDESK_API_TOKEN", "an API token")
        basic = base64.b64encode(f"{email.removesuffix('/token')}/token:{token}".encode()).decode()
        return cls(origin, variables, token, header=f"Basic {basic}")


def _origin(settings: Settings) -> httpx2.URL:
    if not settings.env.get("ZENDESK_URL") and (
        settings.mentions("ZENDESK_SUBDOMAIN") or "ZENDESK_URL" not in settings.env
    ):
        purpose = "the account's name: acme, for acme.zendesk.com"
        if not (found := _SUBDOMAIN.fullmatch(settings.require("ZENDESK_SUBDOMAIN", purpose))):
            raise ConfigError(f"ZENDESK_SUBDOMAIN is not a subdomain. Set it to {purpose}.")
        return httpx2.URL(f"https://{found[1]}.zendesk.com")
    purpose = "the account's address, such as https://acme.zendesk.com"
    given = settings.require("ZENDESK_URL", purpose)
    try:
        url = httpx2.URL(given if "://" in given else f"https://{given}")
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if not url.host or url.userinfo or url.scheme not in ("http", "https"):
        raise ConfigError(f"ZENDESK_URL is not a plain web address. Set it to {purpose}.")
    if url.scheme == "http" and url.host not in _LOOPBACK:
        raise ConfigError("ZENDESK_URL would send credentials unencrypted. Start it with https://.")
    return httpx2.URL(scheme=url.scheme, netloc=url.netloc)
