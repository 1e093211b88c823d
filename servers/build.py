"""Builds the servers that the settings configure. Each is imported only when it is wanted."""

from collections.abc import Iterable
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mcp.server import Server

from servers.common.schema import ROLES, Role
from servers.common.settings import Settings
from servers.hosting.audit import AuditLog
from servers.hosting.protocol import mcp_server
from servers.hosting.service import Service
from servers.zendesk.interactive import TRIAGE_PROMPT

if TYPE_CHECKING:
    from servers.demo.desk import DemoDesk

DEMO_TEAM_FILE = Path(__file__).parent / "demo" / "data" / "team.toml"

# The variables that name each role's source.
SOURCE_VARIABLES: dict[Role, tuple[str, ...]] = {
    "zendesk": ("ZENDESK_SUBDOMAIN", "ZENDESK_URL", "TRIAGE_TICKETS_DB"),
    "git": ("TRIAGE_REPOS",),
    "sentry": ("SENTRY_ORG", "SENTRY_URL", "TRIAGE_SENTRY_STUB"),
}


def configured_by(role: Role, settings: Settings) -> list[str]:
    """The flags and variables that are set and name a source for this role."""
    if settings.demo:
        return ["--demo"]
    flags = ["--repo"] if role == "git" and settings.repos else []
    return flags + [name for name in SOURCE_VARIABLES[role] if settings.env.get(name)]


def build_services(settings: Settings, roles: Iterable[Role] = ROLES) -> dict[Role, Service]:
    """A source that is not configured is left out. One that is half configured raises ConfigError."""
    roles = list(roles)
    if settings.demo and roles:
        from servers.demo.cache import demo_settings

        settings = demo_settings(settings)
    services: dict[Role, Service] = {}
    for role in roles:
        if service := import_module(f"servers.{role}.server").service(settings):
            # The triage prompt uses the tools of all three servers, so a client gets it from whichever it has.
            if TRIAGE_PROMPT not in service.prompts:
                service = replace(service, prompts=[*service.prompts, TRIAGE_PROMPT])
            services[role] = service
    return services


def build_servers(settings: Settings, roles: Iterable[Role] = ROLES) -> dict[Role, Server[Any]]:
    audit = _audit_log(settings)
    return {role: mcp_server(service, audit=audit) for role, service in build_services(settings, roles).items()}


def build_file_server(name: str, content: bytes, settings: Settings) -> Server[Any]:
    """A private ticket server that holds one file's ticket, as ticket FILE_TICKET_ID. Raises SourceError."""
    from servers.zendesk.server import file_service

    return mcp_server(file_service(name, content, settings), audit=_audit_log(settings))


def demo_desk(settings: Settings, folder: Path) -> "DemoDesk":
    from servers.demo.desk import DemoDesk

    return DemoDesk(settings, folder)


def _audit_log(settings: Settings) -> AuditLog | None:
    """In-process servers are audited only to a file, since their log is the agent's own."""
    return AuditLog(settings) if settings.env.get("TRIAGE_AUDIT_LOG") else None
