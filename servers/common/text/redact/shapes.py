"""Credentials recognised by their format alone."""

from collections.abc import Iterator

from servers.common.text.redact.rules import SensitiveSpan, contains, match_at, pattern, preceded_by, rule
from servers.common.text.redact.values import is_random, looks_like_token

_PREFIXES = (
    r"gh[pousr]_|github_pat_|gl(?:pat|ptt|rt|dt|sa|c)[_-]|xox[abeprs]-|xapp-\d-|whsec_|sk-|gsk_|xai-|pplx-"
    r"|r8_|hf_|AIza|ya29\."
    r"|GOCSPX-|1//0|SG\.|npm_|pypi-Ag|rubygems_|sntry[suai]_|do[opr]_v1_|shp(?:at|ca|pa|ss)_|sq0(?:atp|csp)-"
    r"|ATATT|ATBB|hv[sb]\."
    r"|dckr_pat_|dapi|lin_api_|ntn_|secret_|PMAK-|NRAK-|xkeysib-|pat-(?:na|eu)\d-|tskey-|sbp_|dp\.(?:pt|st)\."
    r"|AGE-SECRET-KEY-"
)
_LONGEST_KEY = 16_000  # an 8,192-bit RSA key with a log's prefix on each line
_MASKED = r"x{6}|\*{3}|your"


@rule(rf"\b(?:(?:{_PREFIXES})[\w+=-]{{16}}[\w+=-]*(?:\.[\w-]{{8}}[\w-]*)*|A[KS]IA[A-Z0-9]{{16}}\b)")
def vendor_token(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    token = data[start:end]
    prefix = match_at(rf"(?-i:{_PREFIXES}|A[KS]IA)", data, start)
    assert prefix
    tail = data[prefix.end() : end]
    # Some prefixes also begin ordinary names: sk-toggleable-container-1, hf_hub_download_timeout, npm_package_version.
    unbroken = contains(r"[a-z0-9]{16}", tail) and (
        looks_like_token(tail) or tail.isupper() or contains(r"^(?:gh._|xox)", token)
    )
    has_sure_prefix = contains(r"^(?:xox|sk-ant-|sk-proj-|glpat-|sntry)", token)
    if (unbroken or is_random(tail) or has_sure_prefix) and not contains(_MASKED, tail):
        yield SensitiveSpan(start, end, "secret", leaked=True)


@rule(r"_(?:key|token|secret|live|test|prod|api|sk|pat)_[A-Za-z0-9]{16}[\w-]*")
def prefixed_token(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    """The convention that Stripe began and many products follow: acme_key_..., sk_live_..."""
    prefix = pattern(r"(?<![a-z0-9])[a-z]{2,12}\Z").search(data, max(0, start - 12), start)
    tail = data[start + 1 : end].partition(b"_")[2]
    if not prefix or contains(_MASKED, tail) or prefix[0] in (b"pk", b"cs", b"cache", b"idempotency"):
        return
    if (
        is_random(tail)
        or prefix[0] in (b"sk", b"rk")
        or (looks_like_token(tail) and contains(r"^[a-z0-9]*\d{3}", tail))
    ):
        yield SensitiveSpan(prefix.start(), end, "secret", leaked=True)


@rule(r"eyJ[\w-]{8}[\w-]*\.[\w-]{2}[\w-]*\.[\w-]*(?:\.[\w-]{8}[\w-]*)*")
def web_token(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    # One in a link, such as a pasted image's, is the site's short-lived signature.
    yield SensitiveSpan(start, end, "secret", leaked=not preceded_by(r"[?&;]jwt=", data, start))


@rule(
    r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks"
    r"|\.office\.com/webhookb2)/[\w/@-]{16}[\w/@-]*"
    r"|api\.telegram\.org/bot\d+:[\w-]+"
)
def webhook(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    host = match_at(r"[^/]+/(?:bot|(?:api/)?\w+/)", data, start)
    if host and not contains(_MASKED, data[start:end]):
        yield SensitiveSpan(host.end(), end, "secret", leaked=True)


@rule(r"(?:\$(?:2[aby]|argon2i?d?|[156y]|apr1|scrypt)|pbkdf2_sha\d+)\$[\w./][\w./+=,$]{24}[\w./+=,$]*")
def password_hash(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    if is_random(data[start:end]) and not preceded_by(r"[a-z$]", data, start, 1):
        yield SensitiveSpan(start, end, "secret")


@rule(r"BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)? ?-{4,5}|Private-Lines: \d+")
def private_key(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    """A PEM key, up to its END line. If that line is missing, up to where the base64 stops."""
    closing = data.find(b"----", end, end + _LONGEST_KEY)
    if closing > 0 and match_at(r"-+ ?END", data, closing):
        body = data[end:closing]
    else:
        cut_short = match_at(r"(?:(?>\\[rn]|\n[\w-]+: .*|[^a-z0-9]){1,40}?[a-z0-9+/=]{16,}+)+", data, end, _LONGEST_KEY)
        body = cut_short[0] if cut_short else b""
    if contains(r"[a-z0-9+/]{16}", body) and (len(body) < 200 or is_random(body) or contains(r"[a-z0-9+/]{40}", body)):
        yield SensitiveSpan(end + len(body) - len(body.lstrip()), end + len(body.rstrip()), "secret", leaked=True)


@rule(r"(?m)(?:^|[ \t:\"'-])[A-Za-z0-9+/]{64}[A-Za-z0-9+/]{0,7}(?:\\n)?[\"', +]*$")
def line_of_a_key(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    """A line of a key's base64. A search hit or a page can begin inside a key, far from its BEGIN line."""
    line = pattern(r"[a-z0-9+/]{64,71}").search(data, start, end)
    if line and is_random(line[0]) and contains(r"(?-i:[G-Z].*[g-z])", line[0]):
        yield SensitiveSpan(line.start() + line[0].startswith(b"+"), line.end(), "secret")


RULES = (vendor_token, prefixed_token, web_token, webhook, password_hash, private_key, line_of_a_key)
