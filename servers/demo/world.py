"""A folder that stands in for a team's three sources."""

from dataclasses import dataclass, replace
from pathlib import Path

from servers.common.settings import Settings

DATA = Path(__file__).with_name("data")
REPOSITORY_NAME = "tallywick"

_REAL_SOURCES = ("ZENDESK_", "SENTRY_", "TRIAGE_REPOS", "TRIAGE_TICKETS_DB", "TRIAGE_SENTRY_STUB")


@dataclass(frozen=True)
class World:
    """A folder that holds a ticket database, a Sentry stub and a repository."""

    folder: Path

    @property
    def tickets_db(self) -> Path:
        return self.folder / "tickets.db"

    @property
    def sentry_stub(self) -> Path:
        return self.folder / "sentry"

    @property
    def repository(self) -> Path:
        return self.folder / f"{REPOSITORY_NAME}.git"

    def settings(self, settings: Settings) -> Settings:
        """These settings, with this world in place of every source that a variable names."""
        env = {name: value for name, value in settings.env.items() if not name.startswith(_REAL_SOURCES)}
        env |= {"TRIAGE_TICKETS_DB": str(self.tickets_db), "TRIAGE_SENTRY_STUB": str(self.sentry_stub)}
        return replace(settings, env=env, repos=(f"{REPOSITORY_NAME}={self.repository}", *settings.repos), demo=False)
