"""Loads the texts of one revision in one language. Revisions with the same catalogues share the result."""

import asyncio
import re
from collections.abc import Sequence
from functools import cached_property

from servers.git.ranking.index.roles import FileRole, catalogue_language, role_of, suffix_of
from servers.git.ranking.texts.dictionary import Dictionary
from servers.git.ranking.texts.formats import CatalogueEntry, read_entries
from servers.git.repo.cache import cached_per_repository
from servers.git.repo.repository import GitRepository, TreeEntry, decode

MOST_BYTES = 4 << 20  # of one language's catalogues

_REGION = re.compile(r"(?<![A-Za-z])([a-z]{2})(?:[-_@+][A-Za-z0-9]{2,8}){1,2}(?=[/.])")


class Catalogue:
    """All of the product's texts in one language. `files` runs parallel to `entries`."""

    def __init__(self, language: str, contents: Sequence[tuple[TreeEntry, bytes]]) -> None:
        self.language = language
        self.entries: list[CatalogueEntry] = []
        self.files: list[TreeEntry] = []
        for file, content in contents:
            entries = read_entries(file.path, decode(content), language)
            if language == "en":  # gettext leaves English untranslated
                entries = [CatalogueEntry(key, text or key) for key, text in entries]
            self.entries += entries
            self.files += [file] * len(entries)

    @cached_property
    def texts(self) -> dict[tuple[str, str], str]:
        """By the file's name, where a language has a folder of files, and the key."""
        own_name = re.compile(rf"(?<![A-Za-z]){self.language}(?![a-z])")
        names = {file: file.path.rpartition("/")[2] for file in set(self.files)}
        names = {
            file: "" if own_name.search(name) or suffix_of(name) == "resx" else name for file, name in names.items()
        }
        return {(names[file], key): text for file, (key, text) in zip(self.files, self.entries, strict=True)}


async def load_catalogue(repo: GitRepository, sha: str, language: str) -> Catalogue:
    return await _read(repo, await _files(repo, sha, language), language)


async def load_dictionary(repo: GitRepository, sha: str, language: str) -> Dictionary:
    return await _learn(repo, await load_catalogue(repo, sha, language), await load_catalogue(repo, sha, "en"))


@cached_per_repository(32)
async def _files(repo: GitRepository, sha: str, language: str) -> tuple[TreeEntry, ...]:
    return await asyncio.to_thread(_choose_files, await repo.tree(sha), language)


def _choose_files(tree: Sequence[TreeEntry], language: str) -> tuple[TreeEntry, ...]:
    """Of regional variants, such as de.json and de-AT.json, only the largest is read."""
    variants: dict[str, TreeEntry] = {}
    for file in tree:
        if role_of(file.path) is not FileRole.CATALOGUE:
            continue
        if catalogue_language(file.path) == language or suffix_of(file.path) == "xcstrings":
            plain = _REGION.sub(r"\1", file.path)
            known = variants.setdefault(plain, file)
            variants[plain] = max(known, file, key=lambda each: (each.path == plain, each.size))
    chosen, room = [], MOST_BYTES
    for file in variants.values():
        if file.size <= room:
            chosen.append(file)
            room -= file.size
    return tuple(chosen)


@cached_per_repository(8)
async def _read(repo: GitRepository, files: tuple[TreeEntry, ...], language: str) -> Catalogue:
    contents = await repo.read_blobs([file.oid for file in files])
    return await asyncio.to_thread(Catalogue, language, list(zip(files, contents, strict=True)))


@cached_per_repository(8)
async def _learn(repo: GitRepository, foreign: Catalogue, english: Catalogue) -> Dictionary:
    """A key with no English entry is itself the English, as in gettext."""
    pairs = ((text, english.texts.get(key, key[1])) for key, text in foreign.texts.items() if text)
    return await asyncio.to_thread(Dictionary, foreign.language, pairs)
