"""What the servers are built from. The environment is passed in, never read from the process."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from servers.common.errors import ConfigError


@dataclass(frozen=True, kw_only=True)
class Settings:
    env: Mapping[str, str]
    repos: Sequence[str] = ()  # each [NAME=]PATH; when empty, TRIAGE_REPOS
    demo: bool = False
    allow_writes: bool = False
    allow_routing: bool = False
    screenshots: bool = False

    @property
    def cache_dir(self) -> Path:
        return Path(self.env.get("TRIAGE_CACHE_DIR") or platformdirs.user_cache_dir("ticket-triage-agent"))

    def mentions(self, *names: str) -> bool:
        """Whether any of these is set. An empty one counts: that is how CI passes a secret that it lacks."""
        return any(name in self.env for name in names)

    def require(self, name: str, purpose: str) -> str:
        value = self.env.get(name, "").strip()
        if not value:
            raise ConfigError(f"{name} is {'empty' if name in self.env else 'not set'}. Set it to {purpose}.")
        return value
