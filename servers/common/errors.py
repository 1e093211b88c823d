"""Failures that are expected. Each message is one line that names the cause and the fix, and holds no credential."""

from typing import Literal

# A write that fails as "unavailable" may have been made. One that fails as "exposed" was made, and is public.
FailureKind = Literal["not_found", "invalid", "denied", "conflict", "unavailable", "exposed"]


class ConfigError(Exception):
    """Wrong usage or configuration, found before anything ran."""


class SourceError(Exception):
    """A tool call that cannot be answered. The server has already retried what was worth retrying."""

    def __init__(self, kind: FailureKind, message: str) -> None:
        super().__init__(message)
        self.kind = kind
