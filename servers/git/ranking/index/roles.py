"""What a file is for, judged by its path."""

import re
from enum import IntEnum
from functools import lru_cache

from servers.git.ranking.index.grammars import GRAMMARS

CODE_SUFFIXES = frozenset(GRAMMARS) | frozenset(
    """fs vb scala groovy m dart ex exs erl hs ml clj cljs lua pl pm r jl nim zig cr elm
    astro coffee pyx pxd sh bash zsh ps1 bat sql f f90 sol gd tcl cob pas d v asm s cls apex
    rkt lisp el scm hx vala purs res fsx mli hrl cljc bas vbs psm1 awk f95 ada adb vhd sv glsl
    hlsl wgsl metal""".split()  # noqa: SIM905
)
TEMPLATE_SUFFIXES = frozenset(
    """html htm jinja jinja2 j2 erb haml slim ejs hbs mustache liquid twig tmpl tpl gohtml cshtml razor jsp heex pug
    jade njk phtml jbuilder xaml axaml xib storyboard qml css scss sass less styl""".split()  # noqa: SIM905
)
RESOURCE_SUFFIXES = TEMPLATE_SUFFIXES | frozenset(
    """graphql gql proto prisma tf yaml yml toml ini cfg conf properties json xml""".split()  # noqa: SIM905
)
CATALOGUE_SUFFIXES = frozenset(
    "json yml yaml php js ts properties ini toml arb ftl xlf xliff po resx strings xcstrings xml".split()  # noqa: SIM905
)
BROWSER_SUFFIXES = frozenset({"js", "jsx", "tsx", "vue", "svelte"})
PROSE_SUFFIXES = frozenset({"md", "mdx", "rst", "txt", "adoc"})

_MAIN_SOURCES = re.compile(r"src/main/(?:java|kotlin|scala|groovy)/")
# These are searched in "/" + path, which is faster than allowing for the start of the path in each choice.
_GENERATED = re.compile(
    r"/(?:node_modules|site-packages|\.yarn|\.next|\.nuxt)/|[.-]min\.|[.-]lock\.\w+$|\.(?:Designer|g)\.cs$"
    r"|/(?:public|[\w-]*static|wwwroot|assets)/(?:[^/]+/)?(?:dist|build|bundles?|packs)/.*\.(?:[cm]?js|css|json)$"
    r"|[.-](?:bundle|chunk)\.(?:js|css)$"
    # A fingerprint: hex digits from webpack or Sprockets, or eight letters and digits from Vite.
    r"|[.-](?=[a-f]*\d)[0-9a-f]{8,64}\.(?:js|css)$|assets/[^/]+-(?=[\w-]*[A-Z])(?![A-Z][a-z]+\.)[\w-]{8}\.(?:js|css)$"
)
_VIEW = re.compile(r"\.blade\.php$|/res/(?:layout|menu|navigation|xml)[^/]*/[^/]+\.xml$")
_SCRIPT = re.compile(r"/(?:Dockerfile|Makefile|Rakefile|Procfile|(?:exe|s?bin)/[^/.]+)$")
_TEST = re.compile(
    r"/(?:tests|__tests__|__mocks__|testdata|e2e|cypress|\w+[._-][Tt]ests|SelfTest)/"
    r"|/(?:[\w.]+\.Test(?:\.\w+)?|[\w.]*Tests)/"  # .NET's and Xcode's test projects
    r"|^/(?:test|testing|spec)/|/src/(?:test|\w+Test|integration-test)/|/(?:test|spec)/.*(?<!\.py)$"
    r"|/(?:test_[^/]*|tests|conftest)\.py$|[._-](?:test|spec|unittest)\.\w+$|[a-z]Tests?\.\w+$"
)
_AUXILIARY = re.compile(
    r"/(?:\.\w+|docs?|examples?|samples?|tutorials?|galleries|demos?|bench(?:es|marks?)?|asv_\w+|fixtures"
    r"|vendor(?:ed)?|_vendor|third[_-]?party|extern(?:als?)?|dist|single_include|Pods|Carthage)/"
    r"|/(?:public|static|wwwroot)/(?:[^/]+/){0,2}libs?/"
    r"|^/(?:scripts?|tools|ci|release|build|contrib)/|^/setup\.py$|\.pb\.\w+$|_pb2\.py$|\.pyi$|\.d\.ts$"
    r"|/(?:\.[^/]+|pom\.xml|(?:appveyor|azure-pipelines|codecov|mkdocs)\.ya?ml)$|^/[^/]+\.conf(?:ig)?\.\w+$"
)
# Code that runs once. A migration is numbered or dated, unlike the code that runs migrations.
_ONE_OFF = re.compile(r"/(?:(?i:migrations?|migrate)/(?:[^/]+/)?[Vv]?\d|(?:alembic|migrations)/versions/)")

_LOCALE = r"(?P<language>[a-z]{2})(?:[-_@+][A-Za-z0-9]{2,8}){0,2}"
_TEXT_FOLDER = r"(?:^|/)(?i:i18n|l10n|intl|_?locales?|langs?|languages|translations?|locali[sz]ations?|messages)/"
_TEXT_SUFFIX = r"\.(?:json|ya?ml|php|[jt]s|properties|ini|toml|arb|ftl|xlf|xliff)$"
# The first that matches gives the language. With none in the path, it is the language that the code is written in.
_CATALOGUES = [
    re.compile(pattern)
    for pattern in (
        rf"{_TEXT_FOLDER}(?:[^/]+/)*?(?:[^/]+[._])?{_LOCALE}(?:\.i18n|\.default)?{_TEXT_SUFFIX}",
        rf"{_TEXT_FOLDER}(?:[^/]+/)*?{_LOCALE}/.+{_TEXT_SUFFIX}",
        rf"(?:^|[/.]){_LOCALE}\.(?:po|resx)$",
        rf"(?:^|/){_LOCALE}/(?:LC_MESSAGES/)?[^/]+\.po$",
        rf"(?:^|/){_LOCALE}\.lproj/[^/]+\.strings$",
        rf"(?:^|/)res/values-{_LOCALE}/[^/]+\.xml$",
        rf"(?:^|/)\w*(?i:messages|strings|bundle|labels)_{_LOCALE}\.properties$",
        r"(?:^|/)res/values/(?:[^/]*strings|\d\d-)[^/]*\.xml$|\.(?:resx|strings|xcstrings)$|/messages\.properties$",
    )
]
_DATE_FORMATS = re.compile(r"(?:^|/)locale/.*\.[jt]s$")  # where date libraries keep each language's rules, as code


class FileRole(IntEnum):
    CODE = 0
    AUXILIARY = 1  # code beside the product: examples, tooling, migrations, copies of other projects
    TEMPLATE = 2  # templates and style sheets
    RESOURCE = 3  # schemas, configuration, and scripts with no suffix
    TEST = 4  # never ranked, but the code that changes with a matching test is favoured
    PROSE = 5  # documentation
    CATALOGUE = 6  # the product's texts in one language, which lead to the code that shows them


RANKED_ROLES = frozenset({FileRole.CODE, FileRole.AUXILIARY, FileRole.TEMPLATE, FileRole.RESOURCE})


def suffix_of(path: str) -> str:
    return path.rpartition(".")[2].lower()


def catalogue_language(path: str) -> str | None:
    """The ISO 639-1 code of a translation catalogue's language. None for any other file."""
    if suffix_of(path) not in CATALOGUE_SUFFIXES or _DATE_FORMATS.search(path):
        return None
    found = next(filter(None, (pattern.search(path) for pattern in _CATALOGUES)), None)
    return found.groupdict().get("language", "en") if found else None


@lru_cache(maxsize=1 << 16)
def role_of(path: str) -> FileRole | None:
    """None for data, media and generated files."""
    suffix = suffix_of(path)
    if sources := _MAIN_SOURCES.search(path):  # ignore JVM package folders: com/example/demo is no demo
        path = f"{path[: sources.start()]}src/main.{suffix}"
    is_catalogue = catalogue_language(path) is not None
    path = f"/{path}"
    if is_catalogue:
        return FileRole.CATALOGUE if _is_in_product(path) else None
    is_template = suffix in TEMPLATE_SUFFIXES or bool(_VIEW.search(path))
    if suffix in CODE_SUFFIXES and not is_template:
        if _GENERATED.search(path):
            return None
        if _TEST.search(path):
            return FileRole.TEST
        return FileRole.AUXILIARY if _AUXILIARY.search(path) or _ONE_OFF.search(path) else FileRole.CODE
    if is_template:
        return FileRole.TEMPLATE if _is_in_product(path) else None
    if suffix in RESOURCE_SUFFIXES or _SCRIPT.search(path):
        return FileRole.RESOURCE if _is_in_product(path) else None
    return FileRole.PROSE if suffix in PROSE_SUFFIXES else None


def _is_in_product(path: str) -> bool:
    return not (_GENERATED.search(path) or _TEST.search(path) or _AUXILIARY.search(path))
