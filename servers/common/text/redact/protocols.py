"""Credentials recognised by their position: in HTTP headers, URLs and well-known commands."""

from collections.abc import Iterator

from servers.common.text.redact import values
from servers.common.text.redact.rules import SensitiveSpan, contains, match_at, matches_whole, pattern, rule

_LONGEST_HEADER = 16_000
# A header as it is sent, as a JSON member or a subscript, or as a HAR's pair of name and value.
_HEADER_JOIN = r"(?:\\*[\"'\]]){0,2}(?:,\s*(?:\\*\")?value\\*\")?[ \t]*(?:=>|[:=,])[ \t]*\[?(?:b?\\*[\"'])?"
_COOKIE_ATTRIBUTE = r"path|domain|expires|max-age|samesite|priority|version|comment"


def _is_literal(value: bytes) -> bool:
    return not (values.is_placeholder(value) or values.is_expression(value) or values.is_variable(value))


@rule(
    rf"(?i)authorization{_HEADER_JOIN}|\b(?:bearer(?: +|%20)|(?-i:Basic) )[A-Za-z._~+/-]*[0-9=]|\bbearer +[\w.-]{{20}}"
)
def authorization(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    header = match_at(
        rf"(?P<header>authorization{_HEADER_JOIN})?(?P<scheme>(?:bearer|basic|token|apikey|api-key|negotiate"
        r"|ntlm|ssws|bot|key|oauth)(?: *\n[> ]*| +|%20))?"
        r"(?P<value>(?:[\w.~+/|$-]++:?){1,4}+=*+)(?![(\[{]|\*\*)",
        data,
        start,
        _LONGEST_HEADER,
    )
    if not header:
        return
    value = header["value"].rstrip(b".:")
    if value.endswith(b"=") and match_at(r"\"\w", data, header.end()):  # a parameter's name, which labels its value
        return
    certain = values.looks_like_token(value) or (len(value) >= 12 and value.endswith(b"="))
    if header["header"] and header["scheme"]:
        found = certain or (len(value) >= 4 and _is_literal(value) and not values.is_prose(value))
    elif contains("basic", header["scheme"] or b""):
        found = certain and matches_whole(r"[a-z0-9+/]+=*", value) and len(value) % 4 == 0
    else:
        found = certain or (bool(header["scheme"]) and values.looks_like_password(value))
    if found and not values.is_placeholder(value) and not matches_whole(r"AWS4-HMAC-SHA256", value):
        yield SensitiveSpan(header.start("value"), header.start("value") + len(value), "secret", leaked=certain)


@rule(rf"(?i)(?:cookies?{_HEADER_JOIN}|(?:--cookie| -b) \$?[\"']?)[\w.%-]+=")
def cookies(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    """Removes every cookie's value. The names stay, as a missing cookie is often the fault."""
    if match_at(r"cookies?,|-b [\"']?(?:dc|ou|cn)=", data, start + (data[start] == ord(" "))):  # an argument list; LDAP
        return
    first = pattern(r"[\w.%-]+=\Z").search(data, max(start, end - 200), end)
    at = first.start() if first else end
    for _ in range(200):  # more than a browser keeps for one site
        pair = match_at(
            r"([\w.%-]+)(?:=(?:\\?\"(?=\w))?([^\s;\"'\\]*)(?:\\?\"(?=;))?(?:(?<=,) [^;\n]{0,30})?)?(; ?)?",
            data,
            at,
            _LONGEST_HEADER,
        )
        if not pair:
            return
        name, value, more = pair.groups()
        if value and len(value) > 3 and not matches_whole(_COOKIE_ATTRIBUTE, name) and not values.is_placeholder(value):
            signs_in = contains(r"sess|auth|token|jwt|sid$", name) and not contains(r"[cx]srf", name)
            yield SensitiveSpan(*pair.span(2), "secret", leaked=signs_in and values.looks_like_token(value))
        if not more:
            return
        at = pair.end()


@rule(r":(?://|\\/\\/)(?:[^\s/@:\"'<>]*(?:@[\w.-]+)?:[^\s\"<>/]+(?:/[^\s\"<>/:]+)?|[\w-]{20}[\w-]*)@[\w\[$]")
def url_password(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    start += 3 if data[start + 1] == ord("/") else 5
    user, colon, password = data[start : end - 2].partition(b":")
    is_port_and_path = contains(r"^\d+[/?#]|^[^@]*\]", password)  # with an @ in the path
    if not colon:
        if values.looks_like_token(user):  # a token in the user's place, or the public key of a Sentry DSN
            yield SensitiveSpan(start, end - 2, "secret", leaked=not matches_whole(r"[0-9a-f]{32}", user))
    elif password == b"x-oauth-basic":  # GitHub's sign that the user is a token
        if values.looks_like_token(user):
            yield SensitiveSpan(start, start + len(user), "secret", leaked=True)
    elif not values.is_placeholder(password) and not is_port_and_path:
        yield SensitiveSpan(end - 2 - len(password), end - 2, "secret", leaked=values.is_literal_password(password))


@rule(r"\w:[^\s:/\"']+@(?:tcp|unix)\(|jdbc:oracle:\w+:\w+/[^\s@]+@")
def database_password(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    """Go's MySQL driver and Oracle's write their addresses without the //."""
    address = match_at(r"(?:jdbc:oracle:\w+:\w+/|\w:)(.+)@", data, start, end - start)
    if address and not values.is_placeholder(address[1]):
        yield SensitiveSpan(*address.span(1), "secret", leaked=values.looks_like_password(address[1]))


@rule(r"(?m)^[\w.*-]+:(?:5432|6432|\*):[\w*-]+:[\w.@*-]+:\S+$")
def pgpass_line(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    password = data[start:end].split(b":", 4)[4]
    if not values.is_placeholder(password):
        yield SensitiveSpan(end - len(password), end, "secret", leaked=values.looks_like_password(password))


_GAP = r"(?:[ \t]|\\\n)++"
_ARGUMENTS = rf"(?:{_GAP}[^\s|;&]++){{0,24}}?{_GAP}"  # possessive, or a run of spaces could be split in endless ways
_COMMANDS = (
    rf"(?:mysql|mariadb)\w*{_ARGUMENTS}(?-i:-p)",
    rf"(?:sshpass|mongo\w*|(?:docker|podman|az|oc|cf) login){_ARGUMENTS}(?-i:-p) ?",
    rf"redis-cli{_ARGUMENTS}(?-i:-a) ",
    rf"sqlcmd{_ARGUMENTS}(?-i:-P) ?",
    rf"(?:sqlplus|expdp|impdp|rman){_ARGUMENTS}\w+/(?=[^\s@/.]+(?:[\s@]|$))",
    rf"curl{_ARGUMENTS}(?:-u ?|--(?:proxy-)?user[ =])[\"']?[^\s:]*:",
    r"identified (?:with \w+ )?by (?=[\"'])",
    r"ConvertTo-SecureString (?:-String )?(?=[\"'])",
    r"(?:with|encrypted|login) password (?=[\"'])",
    r"login \S+\s+password (?=\S+[ \t]*(?:\n|$))",
    r"(?:auth ?= ?|(?:BasicAuth|DigestAuth|Credentials?|\.login))\([\"'][^\"'\n]*[\"'], ?(?=[\"'])",
)


@rule(
    r"(?i)\b(?:(?:mysql|mariadb|sshpass|mongo|sqlcmd)[a-z]*|redis-cli"
    r"|(?:docker|podman|az|oc|cf) login) +[\w.:/@]* *-|\b(?:curl|sqlplus|expdp|impdp|rman) |ConvertTo-SecureString "
    r"|identified (?:with \w+ )?by [\"']"
    r"|(?:with|encrypted|login) password [\"']|login \S+\s+password "
    r"|(?:auth ?= ?|BasicAuth|DigestAuth|Credentials?|\.login)\([\"']"
)
def command_password(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    command = match_at(
        rf"(?:{'|'.join(_COMMANDS)})(?:'([^'\n]+)'|\"([^\"\n]+)\"|([^\s\"'`\\-][^\s\"'`\\]*))", data, start, 1000
    )
    if command and command.lastindex:
        at, value = command.start(command.lastindex), command[command.lastindex]
        if data[at - 1] == ord("/"):
            value = value.partition(b"@")[0]  # Oracle's user/password@database
        if not values.is_placeholder(value) and not values.is_prose(value):
            yield SensitiveSpan(at, at + len(value), "secret", leaked=values.is_literal_password(value))


@rule(r"[?&](?:code|ticket|SAMLResponse|SAMLRequest|code_verifier|client_assertion)=[\w.~%+/-]{16}[\w.~%+/=-]*")
def code_in_a_callback(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    start = data.index(b"=", start) + 1
    if values.looks_like_token(data[start:end]):
        yield SensitiveSpan(start, end, "secret")


RULES = (authorization, cookies, url_password, database_password, pgpass_line, command_password, code_in_a_callback)
