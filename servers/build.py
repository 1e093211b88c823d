"""Builds the servers that the settings configure. Each is imported only when it is wanted."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any

from mcp.server import Server

from servers.hosting.protocol import mcp_server
from servers.hosting.service import Service
from servers.schema import ROLES, Role
from servers.settings import Settings


def build_services(settings: Settings, roles: Iterable[Role] = ROLES) -> dict[Role, Service]:
    """A source that is not configured is left out. One that is half configured raises ConfigError."""
    if settings.demo:
        from servers.demo.world import demo_settings

        settings = demo_settings(settings)
    services = {role: import_module(f"servers.{role}.server").service(settings) for role in roles}
    return {role: service for role, service in services.items() if service}


def build_servers(settings: Settings) -> dict[Role, Server[Any]]:
    return {role: mcp_server(service) for role, service in build_services(settings).items()}


def build_file_server(name: str, content: bytes, settings: Settings) -> Server[Any]:
    """A private ticket server that holds one file's ticket, as ticket FILE_TICKET_ID. Raises SourceError."""
    from servers.zendesk.server import file_service

    return mcp_server(file_service(name, content, settings))
