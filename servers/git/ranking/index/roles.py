"""What a file is for, judged by its path."""

import re
from enum import IntEnum
from functools import lru_cache

from servers.git.ranking.index.outline import GRAMMARS

CODE_SUFFIXES = frozenset(GRAMMARS) | frozenset(
    """rb rake php cs fs vb kt kts scala groovy swift m dart ex exs erl hs ml clj cljs lua pl pm r jl nim zig cr elm
    vue svelte astro coffee pyx pxd sh bash zsh ps1 bat sql f f90 sol gd tcl cob pas d v asm s cls apex
    rkt lisp el scm hx vala purs res fsx mli hrl cljc bas vbs psm1 awk f95 ada adb vhd sv glsl
    hlsl wgsl metal""".split()  # noqa: SIM905
)
TEMPLATE_SUFFIXES = frozenset(
    """html htm jinja jinja2 j2 erb haml slim ejs hbs mustache liquid twig tmpl tpl gohtml cshtml razor jsp heex pug
    css scss sass less""".split()  # noqa: SIM905
)
RESOURCE_SUFFIXES = TEMPLATE_SUFFIXES | frozenset(
    """graphql gql proto prisma tf yaml yml toml ini cfg conf properties json xml""".split()  # noqa: SIM905
)
PROSE_SUFFIXES = frozenset({"md", "mdx", "rst", "txt", "adoc"})

_MAIN_SOURCES = re.compile(r"(.*?)src/main/(?:java|kotlin|scala|groovy)/")
_GENERATED = re.compile(r"(?:^|/)(?:node_modules|site-packages|\.yarn)/|[.-]min\.\w+$|[.-]lock\.\w+$")
_SCRIPT = re.compile(r"(?:^|/)(?:Dockerfile|Makefile|Rakefile|Procfile|(?:exe|s?bin)/[^/.]+)$")
_TEST = re.compile(
    r"(?:^|/)(?:tests|__tests__|__mocks__|testdata|e2e|cypress|\w+[._-][Tt]ests|SelfTest)/"
    r"|^(?:test|testing|spec)/|(?:^|/)src/(?:test|\w+Test|integration-test)/|/(?:test|spec)/.*(?<!\.py)$"
    r"|(?:^|/)(?:test_[^/]*|tests|conftest)\.py$|[._-](?:test|spec|unittest)\.\w+$|[a-z]Tests?\.\w+$"
)
_AUXILIARY = re.compile(
    r"(?:^|/)(?:\.\w+|docs?|examples?|samples?|tutorials?|galleries|demos?|bench(?:es|marks?)?|asv_\w+|fixtures"
    r"|vendor(?:ed)?|_vendor|third[_-]?party|extern(?:als?)?|dist|single_include)/"
    r"|^(?:scripts?|tools|ci|release|build|contrib)/|^setup\.py$|\.pb\.\w+$|_pb2\.py$|\.pyi$|\.d\.ts$"
    r"|(?:^|/)(?:\.[^/]+|pom\.xml|(?:appveyor|azure-pipelines|codecov|mkdocs)\.ya?ml)$|^[^/]+\.conf(?:ig)?\.\w+$"
)


class FileRole(IntEnum):
    CODE = 0
    AUXILIARY = 1  # code beside the product: examples, tooling, copies of other projects
    TEMPLATE = 2  # templates and style sheets
    RESOURCE = 3  # schemas, configuration, and scripts with no suffix
    TEST = 4  # never ranked, but the code that changes with a matching test is favoured
    PROSE = 5  # documentation

    @property
    def is_ranked(self) -> bool:
        return self < FileRole.TEST


def suffix_of(path: str) -> str:
    return path.rpartition(".")[2].lower()


@lru_cache(maxsize=1 << 16)
def role_of(path: str) -> FileRole | None:
    """None for data, media and generated files."""
    suffix = suffix_of(path)
    if sources := _MAIN_SOURCES.match(path):  # ignore JVM package folders: com/example/demo is no demo
        path = f"{sources[1]}src/main.{suffix}"
    if suffix in CODE_SUFFIXES:
        if _GENERATED.search(path):
            return None
        if _TEST.search(path):
            return FileRole.TEST
        return FileRole.AUXILIARY if _AUXILIARY.search(path) else FileRole.CODE
    if suffix in RESOURCE_SUFFIXES or _SCRIPT.search(path):
        if _GENERATED.search(path) or _TEST.search(path) or _AUXILIARY.search(path):
            return None
        return FileRole.TEMPLATE if suffix in TEMPLATE_SUFFIXES else FileRole.RESOURCE
    return FileRole.PROSE if suffix in PROSE_SUFFIXES else None
