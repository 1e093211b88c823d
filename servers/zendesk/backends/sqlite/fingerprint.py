"""A hash of the code that makes the search index, so that nobody has to remember to raise a version number."""

import hashlib
import re
import unicodedata
from functools import cache
from importlib.metadata import version
from pathlib import Path

INDEXER = "servers.zendesk.backends.sqlite.index"
# The installed packages that the indexer's modules import. A test fails when one is missing here.
LIBRARIES = ("google-re2", "pystemmer", "pydantic", "pydantic_core", "selectolax", "tinycss2")

_ROOT = Path(__file__).parents[4]
# Parsing the modules would slow every start. A test checks that this pattern finds what the parser finds.
_IMPORT = re.compile(r"^ *from (servers[\w.]*) import (\([^)]*|.*)", re.MULTILINE)


@cache
def rules_fingerprint() -> str:
    """Changes with the source of the indexer or of anything it imports, and with the libraries' versions."""
    sources = sorted(imported_sources(INDEXER).items())
    versions = [unicodedata.unidata_version, *map(version, LIBRARIES)]
    return hashlib.sha256(repr((sources, versions)).encode()).hexdigest()


def imported_sources(module: str) -> dict[str, str]:
    """By name, the source of a module and of each of our modules that it imports, directly or not."""
    sources: dict[str, str] = {}
    pending = {module}
    while pending:
        name = pending.pop()
        path = _ROOT.joinpath(*name.split("."))
        file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
        if name in sources or not file.is_file():
            continue
        sources[name] = file.read_text(encoding="utf-8")
        for package, names in _IMPORT.findall(sources[name]):
            pending.add(package)
            # `from package import name` may import a module. Those of ours are in lower case.
            pending.update(f"{package}.{each}" for each in re.findall(r"\b[a-z_0-9]+\b", names))
    return sources
