"""Maps a path as it was deployed to a file of the repository, and refuses other people's files of the same name."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from servers.common.text.schema import Frame
from servers.git.ranking.index.corpus import CodeIndex
from servers.git.ranking.index.keys import hash_key
from servers.git.ranking.index.roles import suffix_of
from servers.git.repo.repository import TreeEntry, decode

LONGEST_PATH = 400

_PYTHON_PACKAGE = re.compile(r"^.*(?:(?:site|dist)-packages|\.egg|\.whl)/(?:[^/]+\.egg/)?(.+)")
_PACKAGE = re.compile(
    r"^.*(?:node_modules/(?:@[^/]+/)?([^/]+)|gems/([^/]+?)-\d[^/]*|registry/src/[^/]+/([^/]+?)-\d+\.[^/]*"
    r"|(?<![^/])([^/@]++)(?:/v\d+)?@v\d[^/]+|vendor/(?:[^/.]+\.[^/]+/)?[^/]+/([^/]+))/(.+)"
)
_RUNTIME = re.compile(
    r"^(?:node:|internal/.*\.js$|<frozen )"
    r"|(?:^|/)(?:lib(?:64)?/(?:python[\d.]+t?|ruby/\d)|rustc/|rustlib/|usr/include/)"
    r"|(?i:(?:python[\d.-]*|conda\d?|envs/[^/]+)/lib/)"
    r"|(?:local/go|lib/go(?:lang)?[\d.-]*|libexec|Files/Go)/src/"
)
_FRAMEWORK = re.compile(
    r"(?:javax?|jdk|sun|jakarta|kotlinx?|scala|androidx?|com\.(?:android|sun)|reactor"
    r"|org\.(?:springframework|apache|eclipse|glassfish|quartz)|io\.(?:netty|undertow|ktor|vertx|quarkus|micronaut))\."
)
_PROMPT = re.compile(r"<(?:stdin|string|console|i?python-input)|(?:Cell|Input) In|In ?\[")
_MANIFESTS = ("package.json", "Cargo.toml", "go.mod", "composer.json", "pyproject.toml", "setup.py", "setup.cfg")
# What only a package that is listed on a public index troubles to declare.
_LISTING = re.compile(rb'Programming Language ::|\bkeywords"?\s*[:=]\s*\[\s*"')
_DECORATION = re.compile(r"\([^*)][^)]*\)$|\[as \w+\]|\.func\d+|::h[0-9a-f]{16}|<(?:cl)?init>|\$lambda.*")
_GO_PACKAGE = re.compile(r"(?:[\w.~-]+/)*?([\w-]+)(?:/v\d+)?\.[^/]*$")
_SCRIPTS = frozenset({"js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "coffee"})
_JVM = frozenset({"java", "kt", "scala", "groovy"})
_BUILT = frozenset({"dist", "build", "out", "lib", "esm", "cjs", "src"})
_NAMELESS = frozenset({"module", "anonymous", "lambda", "closure", "listcomp", "dictcomp", "genexpr", "Object", "new"})


@dataclass(frozen=True)
class FramePosition:
    file: int
    part: int | None  # the innermost function, if it is known
    line: int | None
    has_function: bool  # the file defines the function that the frame names


@dataclass(frozen=True)
class MappedTrace:
    places: list[FramePosition]  # the frames that are ours, innermost first
    is_application: bool  # our code was the program that ran, not a library that somebody's code called


class PathMap:
    def __init__(self, code: CodeIndex, name: str, manifests: Mapping[str, bytes]) -> None:
        """`name` is the repository's, and `manifests` are by path."""
        self._code = code
        self.packages = {_package_key(each) for each in (name, *map(_package_name, manifests.values()))}
        self._is_published = any(_LISTING.search(text) for path, text in manifests.items() if "/" not in path)

    @cached_property
    def _by_stem(self) -> dict[str, list[tuple[int, str]]]:
        """Each file's number and path. A bundler may also turn cart/index.ts into cart.js."""
        files: dict[str, list[tuple[int, str]]] = {}
        for number, file in enumerate(self._code.files):
            bundled = file.path.replace("/index.", ".") if suffix_of(file.path) in _SCRIPTS else file.path
            for path in dict.fromkeys((file.path, bundled)):
                files.setdefault(path.rpartition("/")[2].partition(".")[0], []).append((number, path))
        return files

    def trace(self, frames: Sequence[Frame]) -> MappedTrace:
        ours = {at: place for at, frame in enumerate(frames) if (place := self._frame(frame))}
        if not ours:
            return MappedTrace([], is_application=False)
        called_by_user = any(map(_is_users_code, frames[max(ours) + 1 :][:1]))
        return MappedTrace(
            list(dict.fromkeys(ours.values())), is_application=not (self._is_published or called_by_user)
        )

    def _frame(self, frame: Frame) -> FramePosition | None:
        """Where a frame is, if it is certainly ours."""
        names = _function_names(frame.function)
        shared = self._path_overlaps(_normalized_path(frame))
        if frame.file.endswith(".go") and (package := _GO_PACKAGE.match(frame.function or "")):
            shared = {file: share for file, share in shared.items() if self._in_go_package(file, package[1])}
        if names:  # a path that is only partly ours needs the function too
            defining = {file: share for file, share in shared.items() if self._defines(file, names)}
            shared = defining or {file: share for file, share in shared.items() if share >= 2}
        else:
            shared = {file: share for file, share in shared.items() if share >= 1.5}
        files = _best_matches(shared)
        if len(files) > 1:
            files = [file for file in files if self._place(file, frame, names).line] or files
        return self._place(files[0], frame, names) if len(files) == 1 else None

    def mention(self, path: Frame) -> list[FramePosition]:
        """Each file that a path in prose may mean."""
        shared = {file: share for file, share in self._path_overlaps(_normalized_path(path)).items() if share >= 1.5}
        return [self._place(file, path, []) for file in _best_matches(shared)]

    def _path_overlaps(self, path: str) -> dict[int, float]:
        """For each file of that name: how many of the path's last steps it shares, and a half if either has no more."""
        *folders, name = path.split("/")
        shared: dict[int, float] = {}
        for file, our_path in self._by_stem.get(name.partition(".")[0], ()):
            *our_folders, our_name = our_path.split("/")
            if not _same_source(name, our_name) or not self._may_be_ours(path, our_path):
                continue
            theirs, ours = folders, our_folders
            if suffix_of(name) in _SCRIPTS:
                theirs, ours = (["src" if step in _BUILT else step for step in steps] for steps in (theirs, ours))
            count = 0
            while count < min(len(theirs), len(ours)) and theirs[-1 - count] == ours[-1 - count]:
                count += 1
            shared[file] = 1 + count + (count == min(len(theirs), len(ours))) / 2 + (name == our_name) / 8
        return shared

    def _may_be_ours(self, path: str, our_path: str) -> bool:
        if installed := _PYTHON_PACKAGE.fullmatch(path):
            root = f"/{our_path}".removesuffix(f"/{installed[1]}")
            return root != f"/{our_path}" and f"{root}/__init__.py".lstrip("/") not in self._code.file_numbers
        if installed := _PACKAGE.fullmatch(path):
            package = _package_key(next(filter(None, installed.groups())))
            return package in self.packages or (path.endswith(f"/{our_path}") and "vendor/" in our_path)
        if suffix_of(path) in _JVM and "/" in path and not re.search(r"(?:^|/)(?:src|blob)/", path):
            inside = re.split(r"(?:^|/)(?:java|kotlin|scala|groovy|src)/", our_path)[-1]
            return f"/{our_path}".endswith(f"/{path}") or ("/" in inside and path.endswith(f"/{inside}"))
        return not _RUNTIME.search(path)

    def _in_go_package(self, file: int, package: str) -> bool:
        folders = self._code.files[file].path.split("/")[:-1]
        return package == "main" or (package in folders[-2:] if folders else _package_key(package) in self.packages)

    def _defines(self, file: int, names: list[str]) -> bool:
        """Whether a file has a frame's function, or else the class or function around that."""
        return bool(self._named(file, names) or self._named(file, names[1:]))

    def _named(self, file: int, names: list[str]) -> list[int]:
        """The definitions called by the first of `names`. Those in the class that follows it, if there are any."""
        code = self._code
        first, end = code.first_part[file : file + 2]
        parts = (first + (code.symbol[first:end] == hash_key(names[0])).nonzero()[0]).tolist() if names else []
        return [part for part in parts if code.outer_symbol[part] in map(hash_key, names[1:2])] or parts

    def _place(self, file: int, frame: Frame, names: list[str]) -> FramePosition:
        """A line is believed only if it lies in the frame's function: builds and other versions move lines."""
        code, line = self._code, frame.line
        suffix = suffix_of(code.files[file].path)
        named = self._named(file, names)
        if line and suffix == suffix_of(_normalized_path(frame)) and 0 < line <= code.part_end[code.first_part[file]]:
            around = code.function_at(file, line)
            if any(code.part_start[part] <= line <= code.part_end[part] for part in named):
                return FramePosition(file, around, line, has_function=True)
            # A script's frame may bear any name that its function was called by.
            if not named and (not names or around is None or suffix in _SCRIPTS):
                return FramePosition(file, around, line, has_function=False)
        functions = [part for part in named if code.is_function[part]]
        nearest = min(functions, key=lambda part: abs(int(code.part_start[part]) - (line or 0)), default=None)
        return FramePosition(file, nearest, None, has_function=bool(named))


def _is_installed(frame: Frame) -> bool:
    """Whether a frame is in a package that was installed, or in the language's own library."""
    path = _normalized_path(frame)
    return any(kind.search(path) for kind in (_PYTHON_PACKAGE, _PACKAGE, _RUNTIME))


def _is_users_code(caller: Frame) -> bool:
    """Only in Python and on the JVM can a user's code be told from a framework's."""
    if suffix_of(caller.file) in _JVM:
        return not _FRAMEWORK.match(caller.function or "")
    return (caller.file.endswith(".py") or bool(_PROMPT.match(caller.file))) and not _is_installed(caller)


def is_manifest(file: TreeEntry) -> bool:
    is_named = file.path.rpartition("/")[2] in _MANIFESTS
    return is_named and file.size < 1 << 17 and not re.search("(?:node_modules|vendor|fixtures)/", file.path)


def _package_name(manifest: bytes) -> str:
    """The last step of the name under which others install this code."""
    found = re.search(rb'(?m)(?:"name"\s*:\s*"|^name\s*=\s*"|^module\s+)([^"\s]+)', manifest)
    return re.sub(r"/v\d+$", "", decode(found[1])).rpartition("/")[2] if found else ""


def _normalized_path(frame: Frame) -> str:
    path = frame.file[-LONGEST_PATH:].replace("\\", "/").partition("?")[0]
    path = "/".join(step for step in path.split("/") if step not in ("", ".", "..")).replace(".pyc", ".py")
    if suffix_of(path) in _JVM and "/" not in path and frame.function:
        package = re.match(r"(?:[a-z_]\w*\.)+(?=[A-Z])", frame.function.rpartition("/")[2])
        return package[0].replace(".", "/") + path if package else path
    return path


def _function_names(function: str | None) -> list[str]:
    """The steps of a function's name, last first, without those that a compiler adds or a minifier leaves."""
    bare = _DECORATION.sub("", (function or "")[-LONGEST_PATH:])
    return [name for name in reversed(re.findall(r"[^\W\d]\w+", bare)) if name not in _NAMELESS]


def _same_source(name: str, our_name: str) -> bool:
    both_scripts = {suffix_of(name), suffix_of(our_name)} <= _SCRIPTS
    return name == our_name or (both_scripts and name.rpartition(".")[0] == our_name.rpartition(".")[0])


def _best_matches(shared: dict[int, float]) -> list[int]:
    most = max(shared.values(), default=0)
    return [file for file, share in shared.items() if share == most]


def _package_key(package: str) -> str:
    return package.lower().replace("_", "-")
