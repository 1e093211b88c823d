"""Where an HTTP server listens, and the names that callers may know it by."""

from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlsplit

from mcp.server.transport_security import TransportSecuritySettings
from pydantic import AnyHttpUrl, ValidationError

from servers.common.errors import ConfigError
from servers.common.schema import Role

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    public_url: str | None = None
    by_role: bool = False  # serve each server at /ROLE/mcp, rather than one at /mcp

    @property
    def on_every_interface(self) -> bool:
        return self.host in ("", "0.0.0.0", "::")

    @property
    def local_url(self) -> str:
        host = _LOOPBACK[0] if self.on_every_interface else self.host
        if ":" in host:
            host = f"[{host}]"
        return f"http://{host}:{self.port}"

    @cached_property
    def base_url(self) -> str:
        """The URL that callers use, without an endpoint's path."""
        if self.public_url is None:
            return self.local_url
        try:
            url = AnyHttpUrl(self.public_url)
        except ValidationError:
            url = None
        if not url or url.query or url.fragment or url.username or url.password:
            raise ConfigError("--public-url is not a plain URL. Write it like https://triage.example.com.")
        base = str(url).rstrip("/")
        if not self.by_role and urlsplit(base).path:
            return base.removesuffix("/mcp")  # the endpoint's own URL is accepted too
        return base

    def path(self, role: Role) -> str:
        return f"/{role}/mcp" if self.by_role else "/mcp"

    def url(self, role: Role) -> str:
        return self.base_url + self.path(role)

    def audiences(self, role: Role) -> list[str]:
        """A token may be for the whole deployment or for this one server."""
        return [self.base_url, f"{self.base_url}/", self.url(role), *filter(None, [self.public_url])]

    def security(self) -> TransportSecuritySettings:
        """The Host and Origin headers to accept. A host may have any port, since containers and proxies map ports."""
        public = urlsplit(self.base_url)
        names = {*_LOOPBACK, *(AnyHttpUrl(url).host for url in (self.local_url, self.base_url))}
        return TransportSecuritySettings(
            allowed_hosts=[f"{name}{port}" for name in names for port in ("", ":*")],
            allowed_origins=[
                f"{public.scheme}://{public.netloc}",
                *(f"http://{name}:*" for name in _LOOPBACK),
            ],
        )
