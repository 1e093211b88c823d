"""Says when the fault may lie in a submodule, whose files are not in the repository and so are never ranked."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

from servers.common.text.strings import shortened
from servers.git.ranking.index.roles import FileRole, role_of
from servers.git.repo.cache import cached_per_repository
from servers.git.repo.repository import GitRepository, decode
from servers.git.schema import FaultCall

MOST_NAMED = 3
LONGEST_PATH = 100


class Submodule(NamedTuple):
    path: str
    name: str  # of its own repository, in lower case


async def submodule_note(
    repo: GitRepository, sha: str, call: FaultCall[Any], searched: Collection[str], *, has_lead: bool
) -> str | None:
    """Names the submodules that the report mentions or, with no likely file or area, those with the product's code.

    `searched` holds the names of the repositories that were ranked, which may include a submodule's own clone.
    """
    searched = {name.lower() for name in searched}
    submodules = [each for each in await _submodules(repo, sha) if each.name not in searched]
    if not submodules:
        return None
    text = "\n".join([call.title, call.report, *(frame.file for frame in call.frames)]).replace("\\", "/").lower()
    named = [each for each in submodules if f"{each.path.lower()}/" in text or _has_word(text, each.name)]
    if not named and not has_lead:
        named = [each for each in submodules if role_of(f"{each.path}/main.c") is FileRole.CODE]
    if not named:
        return None
    paths = ", ".join(shortened(each.path, LONGEST_PATH) for each in named[:MOST_NAMED])
    return (
        f"The fault may lie in a submodule of {repo.name}, which was not searched: {paths}. Add its clone with --repo."
    )


def _has_word(text: str, word: str) -> bool:
    return re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text) is not None


@cached_per_repository(16)
async def _submodules(repo: GitRepository, sha: str) -> list[Submodule]:
    submodules = []
    for section in re.split(r"(?m)^[ \t]*\[submodule\b", decode(await repo.read_file(sha, ".gitmodules") or b""))[1:]:
        fields = {key: value.strip().strip('"') for key, value in re.findall(r"(?m)^[ \t]*(path|url) *=(.*)", section)}
        if path := fields.get("path"):
            name = re.split("[/:]", (fields.get("url") or path).rstrip("/"))[-1].removesuffix(".git")
            submodules.append(Submodule(path, (name or path).lower()))
    return submodules
