"""Addresses that identify a person: email, public IP and home folder."""

import ipaddress
from collections.abc import Iterator

from servers.common.text.redact.rules import (
    SensitiveSpan,
    contains,
    match_at,
    matches_whole,
    pattern,
    preceded_by,
    rule,
)

_LETTER = r"[\xc3-\xd4][\x80-\xbf]"  # Latin, Greek and Cyrillic in UTF-8; other scripts put no space before an address
_NOT_A_DOMAIN = (
    r"v?\d+(?:\.[\dx]+)+(?:[.-].*)?|(?:self|np|this)\..*"
    r"|.*\.(?:png|jpe?g|gif|svg|webp|[cm]?js|[jt]sx|ts|css|html|json|ya?ml|txt|log"
    r"|service|socket|timer|slice|scope|java|rb|go|php|dll|dylib)|(?-i:.*\.[a-z]+[A-Z]\w*)"
)


@rule(
    rf"(?:\b[OoDd]')?(?:\w|{_LETTER})(?:[\w.+-]|%2[Bb]|{_LETTER})*(?:@|%40|\\u0040|&#64;| ?[\[(]at[\])] ?)"
    rf"(?:(?:[A-Za-z0-9-]|{_LETTER})+\.)+(?:[A-Za-z]|{_LETTER}){{2,}}"
)
def email(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    at_sign = pattern(r"@|%40|\\u0040|&#64;| ?[\[(]at[\])] ?").search(data, start, end)
    assert at_sign
    if escape := pattern(r"\\(?:[nrt]|u00..)|%[0-9a-f]{2}").match(data, max(0, start - 1), at_sign.start()):
        start = escape.end()
    local, domain = data[start : at_sign.start()], data[at_sign.end() : end]
    if local in (b"", b"git") or matches_whole(_NOT_A_DOMAIN, domain[-200:]) or match_at(r"[_(]|:\d+:\d", data, end):
        return
    yield SensitiveSpan(start, at_sign.start(), "email", identity=(local + b"@" + domain).lower())


_NETWORK_WORD = (
    r"(?:\b|_)(?:ips?|ipv4|addr(?:ess)?|r?host|client|remote|peer|server|dns|ping|ssh|forwarded-for"
    r"|connect\w*(?: to| from)?)\W{1,4}(?:is )?|//"
)
_VERSION_WORD = (
    r"\b(?:v|ver|rev|release|build|firmware|section|(?:upgrad|downgrad|updat)\w+ (?:from|to))\W{0,4}(?:is )?"
    r"|version\W{0,4}(?:is )?|[=<>~]= ?|[a-z][-_]"
)


@rule(r"\b(?:[1-9]|1[1-9]|[2-9]\d|1[013-9]\d|12[0-689]|2[0-2]\d)\.\d{1,3}\.\d{1,3}\.\d{1,3}\b")
def ipv4(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    first, second, third, fourth = map(int, data[start:end].split(b"."))
    if _is_private(first, second) or max(second, third, fourth) > 255:
        return
    if preceded_by(r"\w\.", data, start, 2) or match_at(r"\.\d", data, end):
        return
    # Versions have four parts too: 4.18.0.1, Chrome/120.0.0.0, 8.54.0.21-CA.
    like_a_version = (
        max(first, second, min(third, fourth)) <= 30
        or second == third == 0
        or fourth == 0
        or match_at(r"[-+][a-z]", data, end)
        or preceded_by(_VERSION_WORD, data, start, 20)
    )
    if not like_a_version or match_at(r":\d{2,5}\b| port ", data, end) or preceded_by(_NETWORK_WORD, data, start, 24):
        yield SensitiveSpan(start, end, "ip")


def _is_private(first: int, second: int) -> bool:
    """The pattern has already left out 0, 10 and 127. The ranges kept for examples count as public."""
    shared = (first == 172 and 16 <= second < 32) or (first == 100 and 64 <= second < 128)
    return shared or first > 223 or (first, second) in ((192, 168), (169, 254))


_HEXTET = "[0-9A-Fa-f]{1,4}"


@rule(rf"\b[23][0-9A-Fa-f]{{3}}(?:(?::{_HEXTET}){{7}}|(?::{_HEXTET})+::(?:{_HEXTET}(?::{_HEXTET})*)?)")
def ipv6(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    try:
        address = ipaddress.IPv6Address(data[start:end].decode())
    except ValueError:
        return
    is_part_of_more = match_at(r"\w", data, end) or preceded_by(r"\b[0-9a-f]{4}:|/", data, start, 5)
    if not is_part_of_more or preceded_by(r"\s/", data, start, 2):  # Java puts a slash before an address
        yield SensitiveSpan(start, end, "ip", identity=address.packed)


_NOBODY_IN_PARTICULAR = frozenset(
    b"""admin administrator all app apps appuser azureuser build builder circleci conda default deploy dev docker docs
    ec2-user git gitlab-runner guest hadoop index jenkins jovyan linuxbrew me node public root runner runneradmin shared
    site travis ubuntu user username vagrant vcap vscode vsts www www-data""".split()
)
_SLASH = r"(?:\\*/|\\+)"
_USER = r"[\w\x80-\xff][\w.@~$\x80-\xff-]*"


@rule(rf"(?:/home|/Users|(?:[A-Za-z]:|%3[Aa]){_SLASH}(?i:users|documents and settings)){_SLASH}[\w\x80-\xff]")
def home_folder(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    windows = data[start] != ord("/")
    name = match_at(rf"{_USER}(?:(?: |%20){_USER}){{1,2}}(?=[\\/])|{_USER}" if windows else _USER, data, end - 1)
    assert name
    user = name[0].rstrip(b".")
    if user.lower() in _NOBODY_IN_PARTICULAR or contains(r"\.(?:html?|php|aspx?|py|[jt]sx?|rb|vue)$|^\d+$", user):
        return
    # In a URL or deep in a project, "home" and "Users" are only names.
    mounted = (
        r"(?:(?<![\w.])/(?:mnt/\w+|cygdrive/\w|\w|var|usr|export|data\d?|nfs|net|gpfs|host_mnt)"
        r"|/Volumes/[\w ]+|\\[nt]|\.\.|(?<!\w)-[IL]|wsl[\w$.]*/[\w.-]+)"
    )
    if (
        windows
        or not preceded_by(r"[\w.\])}-]|(?:GET|POST|PUT|PATCH|DELETE) ", data, start, 7)
        or preceded_by(mounted, data, start)
    ):
        yield SensitiveSpan(name.start(), name.start() + len(user), "user", identity=user.lower())
