"""Reads the entries of a translation catalogue, in any of the usual formats."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from servers.git.ranking.index.roles import suffix_of

DEEPEST_KEY = 12
PLACEHOLDER = re.compile(r"%?\{[^{}]*\}|%\(\w+\)\w|%[\d$]*\w|<[^<>]*>|__\w+__|(?<!\w):\w+")

_QUOTED = r'"(?:[^"\\\n]|\\.)*+"'
_GETTEXT = re.compile(
    rf"(?m)^msgid ((?:{_QUOTED}\s*+)++)(?:msgid_plural (?:{_QUOTED}\s*+)++)?msgstr(?:\[0\])? ((?:{_QUOTED}\s*+)++)"
)
# Android's <string>, .NET's <data> and XLIFF's <trans-unit>.
_XML_ENTRY = re.compile(
    r'(?s)<(?:string|data|trans-unit) [^<>]{0,200}?\b(?:name|id)="([^"]*+)"[^<>]*+>'
    r"(?:\s*+<source>[^<]*+</source>)?(?:\s*+<(?:value|target)[^<>]*+>)?(?:<!\[CDATA\[)?([^<]*+)"
)
# `key: text`, `'key' => 'text',` or `"key" = "text";`
_KEYED_LINE = re.compile(rf"""(\s*+)({_QUOTED}|'(?:[^'\\]|\\.)*+'|[\w.-]++)\s*+(?:=>|[:=])\s*+(.*)""")
_STRING = re.compile(rf"""{_QUOTED}|'(?:[^'\\]|\\.|'')*+'""")
_OPENS_GROUP = re.compile(r"(?:array\(|[\[{])?\s*$")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|(.))")


class CatalogueEntry(NamedTuple):
    key: str  # the same in every language. Nested keys are joined with dots; in gettext it is the English text
    text: str

    @property
    def key_in_code(self) -> str:
        """What the code is sure to write of the key: it may leave out a nested key's outer groups."""
        return self.key if " " in self.key else ".".join(self.key.split(".")[-2:])


def read_entries(path: str, content: str, language: str) -> list[CatalogueEntry]:
    """An entry that has not been translated yet has no text. A damaged file gives what can be read of it."""
    suffix = suffix_of(path)
    if suffix == "po":
        pairs = _GETTEXT.findall(content)
        return [CatalogueEntry(key, _joined(text)) for quoted, text in pairs if (key := _joined(quoted))]
    if suffix in ("xml", "resx", "xlf", "xliff"):
        return [CatalogueEntry(key, _unescaped(text)) for key, text in _XML_ENTRY.findall(content)]
    if suffix not in ("json", "arb", "xcstrings"):
        return list(_keyed_lines(content, has_root=suffix in ("yml", "yaml"), language=language))
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        return list(_keyed_lines(content, has_root=False, language=language))
    entries = [CatalogueEntry(".".join(keys), text) for keys, text in _strings(document, ())]
    return _of_string_catalog(entries, language) if suffix == "xcstrings" else entries


def _strings(value: Any, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(value, str):
        yield keys, value
    elif isinstance(value, list) and len(keys) < DEEPEST_KEY:  # plural forms
        for form in value[:1]:
            yield from _strings(form, keys)
    elif isinstance(value, dict) and len(keys) < DEEPEST_KEY:
        for key, inner in value.items():
            yield from _strings(inner, (*keys, key))


def _of_string_catalog(entries: list[CatalogueEntry], language: str) -> list[CatalogueEntry]:
    """Xcode keeps all languages in one file, as strings.KEY.localizations.LANGUAGE.stringUnit.value."""
    wanted = re.compile(rf"(?s)strings\.(.+)\.localizations\.{language}\b.*\.value")
    return [CatalogueEntry(found[1], entry.text) for entry in entries if (found := wanted.fullmatch(entry.key))]


def _keyed_lines(content: str, *, has_root: bool, language: str) -> Iterator[CatalogueEntry]:
    """YAML, PHP arrays, script objects and property files all have an entry on each line, nested by indentation."""
    groups: list[tuple[int, str]] = []
    for line in content.splitlines():
        if not (found := _KEYED_LINE.match(line)):
            continue
        indent, key, value = len(found[1]), _unescaped(found[2].strip("\"'")), found[3]
        groups = [group for group in groups if group[0] < indent][:DEEPEST_KEY]
        if not _OPENS_GROUP.match(value):
            text = quoted[0][1:-1] if (quoted := _STRING.match(value)) else value
            yield CatalogueEntry(".".join([*(name for _, name in groups), key]), _unescaped(text))
        elif not (has_root and indent == 0 and re.match(rf"{language}(?![a-z])", key)):  # Rails nests all under `de:`
            groups.append((indent, key))


def _joined(quoted_lines: str) -> str:
    return _unescaped("".join(line.strip()[1:-1] for line in quoted_lines.splitlines()))


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else found[2].strip("nt") or " ", text)
