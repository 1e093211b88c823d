"""Maps a path in a stack frame or a report to a file of the repository, but not another project's file to ours."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from servers.common.text.library_frames import (
    LONGEST_PATH,
    is_framework_function,
    is_library_path,
    is_runtime_path,
    package_name,
    path_in_python_package,
)
from servers.common.text.schema import Frame
from servers.git.ranking.index.corpus import CodeIndex
from servers.git.ranking.index.keys import hash_key
from servers.git.ranking.index.roles import FileRole, role_of, suffix_of
from servers.git.repo.repository import TreeEntry, decode

# Scores for how well a deployed path matches one of ours: see _path_overlaps.
WHOLE_PATH = 1.5  # at least the file's name matches, and one of the paths has no further folder
NAME_AND_FOLDER = 2

_INTERACTIVE_FILE = re.compile(r"<(?:stdin|string|console|i?python-input)|(?:Cell|Input) In|In ?\[")
_MANIFESTS = ("package.json", "Cargo.toml", "go.mod", "composer.json", "pyproject.toml", "setup.py", "setup.cfg")
# Classifiers and keywords, which only a package published on an index usually declares.
_PUBLISHING_FIELDS = re.compile(rb'Programming Language ::|\bkeywords"?\s*[:=]\s*\[\s*"')
_COMPOSER_PROJECT = re.compile(rb'"type":\s*"project"')  # an application, though it may have keywords
# How npm, uv, Poetry, Cargo and PyPI are told not to publish. It speaks for its own manifest alone, as a Python
# library may have a private package.json for its tools.
_UNPUBLISHED = re.compile(rb'(?m)"private"\s*:\s*true|^(?:package|package-mode|publish)\s*=\s*false|Private ::')
_COMPILER_ADDITIONS = re.compile(r"\([^*)][^)]*\)$|\[as \w+\]|\.func\d+|::h[0-9a-f]{16}|<(?:cl)?init>|\$lambda.*")
_GO_PACKAGE = re.compile(r"(?:[\w.~-]+/)*?([\w-]+)(?:/v\d+)?\.[^/]*$")
_SCRIPTS = frozenset({"js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "coffee"})
_JVM = frozenset({"java", "kt", "scala", "groovy"})
_BUILD_FOLDERS = frozenset({"dist", "build", "out", "lib", "esm", "cjs", "src"})
_NAMELESS = frozenset({"module", "anonymous", "lambda", "closure", "listcomp", "dictcomp", "genexpr", "Object", "new"})


@dataclass(frozen=True)
class FramePosition:
    """Where a stack frame or a mentioned path lies in the index."""

    file: int
    part: int | None  # the innermost function, if it is known
    line: int | None
    has_function: bool  # the file defines the function that the frame names


@dataclass(frozen=True)
class MappedTrace:
    positions: list[FramePosition]  # of the frames in this repository, innermost first
    is_application: bool  # our code was the program that ran, not a library that somebody's code called


class PathMap:
    def __init__(self, code: CodeIndex, name: str, manifests: Mapping[str, bytes]) -> None:
        """`name` is the repository's name. `manifests` maps the path of each package manifest to its content."""
        self._code = code
        self.packages = {_package_key(each) for each in (name, *map(_declared_name, manifests.values()))}
        self._is_library = _is_published(manifests) and not _is_django_site(code)

    @cached_property
    def _by_stem(self) -> dict[str, list[tuple[int, str]]]:
        """Each file's number and path, by its name up to the first dot.

        cart/index.ts is also listed as cart.ts, since a bundler may turn it into cart.js.
        """
        files: dict[str, list[tuple[int, str]]] = {}
        for number, file in enumerate(self._code.files):
            bundled = file.path.replace("/index.", ".") if suffix_of(file.path) in _SCRIPTS else file.path
            for path in dict.fromkeys((file.path, bundled)):
                files.setdefault(path.rpartition("/")[2].partition(".")[0], []).append((number, path))
        return files

    def trace(self, frames: Sequence[Frame]) -> MappedTrace:
        ours = {at: position for at, frame in enumerate(frames) if (position := self._frame(frame))}
        if not ours:
            return MappedTrace([], is_application=False)
        caller = max(ours) + 1  # the frame that called our outermost one
        called_by_user = caller < len(frames) and _is_users_code(frames[caller])
        return MappedTrace(list(dict.fromkeys(ours.values())), is_application=not (self._is_library or called_by_user))

    def _frame(self, frame: Frame) -> FramePosition | None:
        """A frame's position, or None unless exactly one of our files fits it."""
        names = _function_names(frame.function)
        overlaps = self._path_overlaps(_normalized_path(frame))
        if frame.file.endswith(".go") and (package := _GO_PACKAGE.match(frame.function or "")):
            overlaps = {file: overlap for file, overlap in overlaps.items() if self._in_go_package(file, package[1])}
        if names:  # a file's name alone is enough only if the file defines the function
            defining = {file: overlap for file, overlap in overlaps.items() if self._defines(file, names)}
            overlaps = defining or {file: overlap for file, overlap in overlaps.items() if overlap >= NAME_AND_FOLDER}
        else:
            overlaps = {file: overlap for file, overlap in overlaps.items() if overlap >= WHOLE_PATH}
        files = _best_matches(overlaps)
        if len(files) > 1:
            files = [file for file in files if self._position(file, frame, names).line] or files
        return self._position(files[0], frame, names) if len(files) == 1 else None

    def mention(self, path: Frame) -> list[FramePosition]:
        """A position in each file that a path written in the report may mean."""
        overlaps = {
            file: overlap
            for file, overlap in self._path_overlaps(_normalized_path(path)).items()
            if overlap >= WHOLE_PATH
        }
        return [self._position(file, path, []) for file in _best_matches(overlaps)]

    def _path_overlaps(self, path: str) -> dict[int, float]:
        """Scores each of our files that has the path's file name.

        The name and each matching folder before it count 1. Matching all of the shorter path adds a half, and an
        identical suffix breaks ties.
        """
        *folders, name = path.split("/")
        overlaps: dict[int, float] = {}
        for file, our_path in self._by_stem.get(name.partition(".")[0], ()):
            *our_folders, our_name = our_path.split("/")
            if not _same_source(name, our_name) or not self._may_be_ours(path, our_path):
                continue
            theirs, ours = folders, our_folders
            if suffix_of(name) in _SCRIPTS:
                theirs, ours = (
                    ["src" if step in _BUILD_FOLDERS else step for step in steps] for steps in (theirs, ours)
                )
            count = 0
            while count < min(len(theirs), len(ours)) and theirs[-1 - count] == ours[-1 - count]:
                count += 1
            is_whole = count == min(len(theirs), len(ours))
            overlaps[file] = 1 + count + is_whole / 2 + (name == our_name) / 8
        return overlaps

    def _may_be_ours(self, path: str, our_path: str) -> bool:
        """False if the deployed path belongs to another package, or to the language's runtime."""
        if installed := path_in_python_package(path):
            if not f"/{our_path}".endswith(f"/{installed}"):
                return False
            # Our src/shop/requests/ is installed as shop/requests/, so it is not the package `requests`.
            return f"{our_path.removesuffix(installed)}__init__.py" not in self._code.file_numbers
        if package := package_name(path):
            is_vendored_here = path.endswith(f"/{our_path}") and "vendor/" in our_path
            return _package_key(package) in self.packages or is_vendored_here
        if suffix_of(path) in _JVM and "/" in path and not re.search(r"(?:^|/)(?:src|blob)/", path):
            in_package = re.split(r"(?:^|/)(?:java|kotlin|scala|groovy|src)/", our_path)[-1]
            return f"/{our_path}".endswith(f"/{path}") or ("/" in in_package and path.endswith(f"/{in_package}"))
        return not is_runtime_path(path)

    def _in_go_package(self, file: int, package: str) -> bool:
        folders = self._code.files[file].path.split("/")[:-1]
        return package == "main" or (package in folders[-2:] if folders else _package_key(package) in self.packages)

    def _defines(self, file: int, names: list[str]) -> bool:
        """Whether a file has a frame's function, or else the class or function around that."""
        return bool(self._named(file, names) or self._named(file, names[1:]))

    def _named(self, file: int, names: list[str]) -> list[int]:
        """The parts of a file named `names[0]`, preferring those inside the class `names[1]`."""
        code = self._code
        own = code.parts_of(file)
        parts = (own.start + (code.symbol[own] == hash_key(names[0])).nonzero()[0]).tolist() if names else []
        return [part for part in parts if code.outer_symbol[part] in map(hash_key, names[1:2])] or parts

    def _position(self, file: int, frame: Frame, names: list[str]) -> FramePosition:
        """The frame's line is kept only if it lies in the frame's function, since builds and versions move lines."""
        code, line = self._code, frame.line
        suffix = suffix_of(code.files[file].path)
        named = self._named(file, names)
        if line and suffix == suffix_of(_normalized_path(frame)) and 0 < line <= code.part_end[code.first_part[file]]:
            around = code.function_at(file, line)
            if any(code.part_start[part] <= line <= code.part_end[part] for part in named):
                return FramePosition(file, around, line, has_function=True)
            # JavaScript names a frame as its function was called, which need not be as it was defined.
            if not named and (not names or around is None or suffix in _SCRIPTS):
                return FramePosition(file, around, line, has_function=False)
        functions = [part for part in named if code.is_function[part]]
        nearest = min(functions, key=lambda part: abs(int(code.part_start[part]) - (line or 0)), default=None)
        return FramePosition(file, nearest, None, has_function=bool(named))


def _is_published(manifests: Mapping[str, bytes]) -> bool:
    at_top = [text for path, text in manifests.items() if "/" not in path]
    if any(map(_COMPOSER_PROJECT.search, at_top)):
        return False
    return any(_PUBLISHING_FIELDS.search(text) and not _UNPUBLISHED.search(text) for text in at_top)


def _is_django_site(code: CodeIndex) -> bool:
    """A site may be published too. A library keeps such files among its tests or examples."""
    entry_points = (file.path for file in code.files if file.path.endswith(("manage.py", "sgi.py")))
    names = {path.rpartition("/")[2] for path in entry_points if role_of(path) is FileRole.CODE}
    return "manage.py" in names and not names.isdisjoint({"wsgi.py", "asgi.py"})


def _is_users_code(caller: Frame) -> bool:
    """True for a user's own script or program. Only in Python and on the JVM can that be told from a framework."""
    if suffix_of(caller.file) in _JVM:
        return not is_framework_function(caller.function or "")
    is_python = caller.file.endswith(".py") or bool(_INTERACTIVE_FILE.match(caller.file))
    return is_python and not is_library_path(_normalized_path(caller))


def is_manifest(file: TreeEntry) -> bool:
    is_named = file.path.rpartition("/")[2] in _MANIFESTS
    return is_named and file.size < 1 << 17 and not re.search("(?:node_modules|vendor|fixtures)/", file.path)


def _declared_name(manifest: bytes) -> str:
    """The package name in a manifest, without its scope, host or major version."""
    found = re.search(rb'(?m)(?:"name"\s*:\s*"|^name\s*=\s*"|^module\s+)([^"\s]+)', manifest)
    return re.sub(r"/v\d+$", "", decode(found[1])).rpartition("/")[2] if found else ""


def _normalized_path(frame: Frame) -> str:
    """With forward slashes and no query or dot segments. A bare JVM file name gets its package as folders."""
    path = frame.file[-LONGEST_PATH:].replace("\\", "/").partition("?")[0]
    path = "/".join(step for step in path.split("/") if step not in ("", ".", "..")).replace(".pyc", ".py")
    if suffix_of(path) in _JVM and "/" not in path and frame.function:
        package = re.match(r"(?:[a-z_]\w*\.)+(?=[A-Z])", frame.function.rpartition("/")[2])
        return package[0].replace(".", "/") + path if package else path
    return path


def _function_names(function: str | None) -> list[str]:
    """The pieces of a qualified function name, innermost first, without those from a compiler or a minifier."""
    bare = _COMPILER_ADDITIONS.sub("", (function or "")[-LONGEST_PATH:])
    return [name for name in reversed(re.findall(r"[^\W\d]\w+", bare)) if name not in _NAMELESS]


def _same_source(name: str, our_name: str) -> bool:
    """True for equal file names, or for scripts that differ only in suffix, as cart.js and cart.ts do."""
    both_scripts = {suffix_of(name), suffix_of(our_name)} <= _SCRIPTS
    return name == our_name or (both_scripts and name.rpartition(".")[0] == our_name.rpartition(".")[0])


def _best_matches(overlaps: dict[int, float]) -> list[int]:
    most = max(overlaps.values(), default=0)
    return [file for file, overlap in overlaps.items() if overlap == most]


def _package_key(package: str) -> str:
    return package.lower().replace("_", "-")
