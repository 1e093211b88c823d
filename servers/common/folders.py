"""Output folders, which are checked before a long run and not after it."""

import tempfile
from pathlib import Path

from servers.common.errors import ConfigError


def make_writable(folder: Path, option: str) -> None:
    """Raises ConfigError, which names the `option` that gave the folder."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except FileExistsError:
        raise ConfigError(f"{folder} is a file. Give {option} a folder.") from None
    except OSError as error:
        raise ConfigError(f"Cannot write to {folder} ({error.strerror}). Give {option} another folder.") from None
