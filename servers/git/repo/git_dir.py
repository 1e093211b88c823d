"""What is read straight from a repository's own folder, with no git process."""

import os
import re
from collections.abc import Hashable
from pathlib import Path

from servers.common.errors import ConfigError


def find_git_dir(path: Path) -> Path:
    """Only the top of a repository is accepted: a folder inside one would expose more than was named."""
    if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where a parent is unreadable)
        raise ConfigError(f"{path} is not a folder. Give the path of a Git repository on this machine.")
    top = path.resolve()
    if not os.access(top, os.R_OK | os.X_OK):
        raise ConfigError(f"{path} cannot be read by this user. Grant read access to it.")
    if (top / ".git").exists():
        return top / ".git"
    if (top / "HEAD").is_file() and (top / "objects").is_dir():
        return top
    if outer := next((parent for parent in top.parents if (parent / ".git").exists()), None):
        raise ConfigError(f"{path} is not a Git repository, but a folder inside one. Give its top folder: {outer}")
    raise ConfigError(f"{path} is not a Git repository. Give the path of a clone, bare or not.")


def is_partial(common_dir: Path) -> bool:
    """True of a clone made with --filter. A mirror that left out its largest files has no remote that owes them."""
    config = common_dir / "config"
    return config.is_file() and bool(re.search(rb"(?im)^\s*(?:promisor|partialclone)", config.read_bytes()))


def refs_stamp(common_dir: Path) -> Hashable:
    """A value that changes when a tag or branch is made, moved or deleted. It is far cheaper than asking git."""
    folders = [folder for folder, _, _ in os.walk(common_dir / "refs")]
    stores = [common_dir / "packed-refs", common_dir / "reftable", *map(Path, folders)]
    states = (store.stat() for store in stores if store.exists())
    return tuple((state.st_ino, state.st_mtime_ns, state.st_size) for state in states)
