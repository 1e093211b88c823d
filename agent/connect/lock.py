"""mcp.lock.json: the definitions of extra servers' tools, as they were when someone last ran `pin`."""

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


class ToolPin(BaseModel):
    model_config = ConfigDict(defer_build=True)

    sha256: str
    definition: dict[str, Any]

    @classmethod
    def of(cls, tool: Tool) -> "ToolPin":
        definition = tool.model_dump(mode="json", by_alias=True, exclude_none=True, include=PINNED_FIELDS)
        canonical = json.dumps(definition, sort_keys=True, separators=(",", ":"))
        return cls(sha256=hashlib.sha256(canonical.encode()).hexdigest(), definition=definition)

    def lines(self) -> list[str]:
        """The definition to show. Only printable ASCII is left unescaped, so nothing hides or acts on the terminal."""
        return json.dumps(self.definition, indent=2, sort_keys=True).replace("\x7f", "\\u007f").splitlines()

    def difference(self, now: "ToolPin") -> list[str]:
        return list(difflib.unified_diff(self.lines(), now.lines(), "pinned", "now", n=1, lineterm=""))


class LockFile(BaseModel):
    model_config = ConfigDict(defer_build=True)

    version: int
    servers: dict[str, dict[str, ToolPin]] = {}


def lock_path(config: Path) -> Path:
    return config.with_name("mcp.lock.json")


def read_lock(path: Path) -> LockFile:
    """Raises ConfigError."""
    try:
        document = json.loads(path.read_bytes())
        match document:
            case {"version": int(version)} if version > VERSION:
                raise ConfigError(f"{path} is version {version}, and this release reads {VERSION}. Upgrade the agent.")
        return LockFile.model_validate(document)
    except FileNotFoundError:
        return LockFile(version=VERSION)
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        where = f", line {error.lineno}," if isinstance(error, json.JSONDecodeError) else ""
        raise ConfigError(f"{path}{where} is damaged. Restore it, or delete it and pin again.") from None


def write_lock(path: Path, lock: LockFile) -> None:
    """Raises ConfigError."""
    temporary = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        temporary.write_text(json.dumps(lock.model_dump(), indent=2, sort_keys=True) + "\n", encoding="ascii")
        temporary.replace(path)
    except OSError as error:
        raise ConfigError(f"Cannot write {path}: {error.strerror}.") from None
