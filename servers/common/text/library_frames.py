"""Tells a stack frame of the application from one of an installed package, a framework or the language's runtime.

The functions that take a path expect forward slashes, and at most `LONGEST_PATH` characters.
"""

import re

from servers.common.text.schema import Frame

LONGEST_PATH = 400  # bounds the backtracking of the patterns below

_PYTHON_PACKAGE = re.compile(r".*(?:(?:site|dist)-packages|\.egg|\.whl)/(?:[^/]+\.egg/)?(.+)")
_NAMED_PACKAGE = re.compile(
    r"""
    .*(?: node_modules/(?:@[^/]+/)?([^/]+)                # npm: node_modules/@scope/NAME
        | gems/([^/]+?)-\d[^/]*                           # RubyGems: gems/NAME-7.1.3
        | ^([\w-]++)\ \(\d[\w.]*\)\ [^/]+                 # a Rails log: NAME (7.1.3) lib
        | registry/src/[^/]+/([^/]+?)-\d+\.[^/]*          # Cargo: registry/src/INDEX/NAME-1.0.2
        | (?<![^/])(?!v\d+@)([^/@]++)(?:/v\d+)?@v\d[^/]+  # Go modules: NAME/v2@v2.1.0
        | vendor/(?:[^/.]+\.[^/]+/)?[^/]+/([^/]+)         # Composer and Go: vendor/HOST/OWNER/NAME
    )/.+
    """,
    re.VERBOSE,
)
# Folders that hold other people's code, even where the rest of the path names no package.
_DEPENDENCY_FOLDER = re.compile(r"(?:^|/)(?:node_modules|vendor|pkg/mod|bundler/gems)/")
_RUNTIME_PATH = re.compile(
    r"^(?:node:|internal/.*\.js$|<frozen |<internal:)"
    r"|(?:^|/)(?:lib(?:64)?/(?:python[\d.]+t?|ruby/\d)|rustc/|rustlib/|usr/include/)"
    r"|(?i:(?:python[\d.-]*|conda\d?|envs/[^/]+)/lib/)"
    r"|(?:local/go|lib/go(?:lang)?[\d.-]*|libexec|Files/Go)/src/"
)
_FRAMEWORK_FUNCTION = re.compile(
    r"""
      (?: javax? | jdk | sun | jakarta | kotlinx? | scala | androidx? | com\.(?:android|sun) | reactor
        | org\.(?:springframework|hibernate|apache|eclipse|glassfish|quartz)
        | io\.(?:netty|undertow|ktor|vertx|quarkus|micronaut)
        | System | Microsoft    # .NET
        | runtime               # Go
      )\.
    | (?:core|std)::            # Rust and C++
    """,
    re.VERBOSE,
)


def is_library_frame(frame: Frame) -> bool:
    path = frame.file[-LONGEST_PATH:].replace("\\", "/")
    return is_library_path(path) or is_framework_function(frame.function or "")


def is_library_path(path: str) -> bool:
    """True for a file of an installed package or of the language's own library."""
    is_installed = path_in_python_package(path) or package_name(path) or _DEPENDENCY_FOLDER.search(path)
    return bool(is_installed) or is_runtime_path(path)


def is_runtime_path(path: str) -> bool:
    """True for a file of the language's own library, such as /usr/lib/python3.12/json/decoder.py."""
    return bool(_RUNTIME_PATH.search(path))


def is_framework_function(function: str) -> bool:
    """True if the function's namespace is a runtime's or a common framework's. JVM and .NET frames have no folder."""
    return bool(_FRAMEWORK_FUNCTION.match(function))


def path_in_python_package(path: str) -> str | None:
    """For a file that pip installed, its path below site-packages: `django/db/utils.py`."""
    found = _PYTHON_PACKAGE.fullmatch(path)
    return found[1] if found else None


def package_name(path: str) -> str | None:
    """For a file that npm, RubyGems, Cargo, Go or Composer installed, the name of its package: `activerecord`."""
    found = _NAMED_PACKAGE.fullmatch(path)
    return next(filter(None, found.groups())) if found else None
