"""mcp.lock.json: the definitions of extra servers' tools, as a person last saw them."""

import difflib
import hashlib
import json
import os
from pathlib import Path
from typing import Any

from mcp.types import Tool
from pydantic import BaseModel, ConfigDict

from servers.common.errors import ConfigError

VERSION = 1
PINNED_FIELDS = {"name", "title", "description", "input_schema", "output_schema", "annotations"}


class Pin(BaseModel):
    model_config = ConfigDict(defer_build=True)

    sha256: str
    definition: dict[str, Any]

    @classmethod
    def of(cls, tool: Tool) -> "Pin":
        definition = tool.model_dump(mode="json", by_alias=True, exclude_none=True, include=PINNED_FIELDS)
        canonical = json.dumps(definition, sort_keys=True, separators=(",", ":"))
        return cls(sha256=hashlib.sha256(canonical.encode()).hexdigest(), definition=definition)

    def lines(self) -> list[str]:
        """All but ASCII is escaped, so that nothing in a definition is invisible or acts on the terminal."""
        return json.dumps(self.definition, indent=2, sort_keys=True).replace("\x7f", "\\u007f").splitlines()

    def difference(self, now: "Pin") -> list[str]:
        return list(difflib.unified_diff(self.lines(), now.lines(), "pinned", "now", n=1, lineterm=""))


class Lock(BaseModel):
    model_config = ConfigDict(defer_build=True)

    version: int
    servers: dict[str, dict[str, Pin]] = {}


def lock_path(config: Path) -> Path:
    return config.with_name("mcp.lock.json")


def read_lock(path: Path) -> Lock:
    """Raises ConfigError."""
    try:
        document = json.loads(path.read_bytes())
        match document:
            case {"version": int(version)} if version > VERSION:
                raise ConfigError(f"{path} is version {version}, and this release reads {VERSION}. Upgrade the agent.")
        return Lock.model_validate(document)
    except FileNotFoundError:
        return Lock(version=VERSION)
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        where = f", line {error.lineno}," if isinstance(error, json.JSONDecodeError) else ""
        raise ConfigError(f"{path}{where} is damaged. Restore it, or delete it and pin again.") from None


def write_lock(path: Path, lock: Lock) -> None:
    """Raises ConfigError."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_text(json.dumps(lock.model_dump(), indent=2, sort_keys=True) + "\n", encoding="ascii")
        draft.replace(path)
    except OSError as error:
        raise ConfigError(f"Cannot write {path}: {error.strerror}.") from None
