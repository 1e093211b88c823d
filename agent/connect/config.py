"""Reads Claude Code's .mcp.json and VS Code's mcp.json. No message quotes a value, since any may be a credential."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

import structlog
from pydantic import AnyHttpUrl, BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from servers.common.errors import ConfigError
from servers.common.schema import ROLES

MAX_CONFIG_BYTES = 8 * 1024 * 1024

_VARIABLE = re.compile(r"\$\{(?:env:)?([^}]*?)(?::-([^}]*))?\}")
_SECRET_NAME = re.compile(r"TOKEN|SECRET|KEY|PASS|AUTH|CREDENTIAL", re.IGNORECASE)
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[ -~\t]*")
_OUR_COMMAND = re.compile(r"\btriage-servers\b|-m servers\b")
# Known by name, because they cannot be asked: they want a sign-in, a download or variables that only an editor has.
_VENDORS = re.compile(
    r"mcp-server-(?:git|sentry|zendesk)|\bmcp/(?:git|sentry)\b|@sentry/mcp|\bmcp\.sentry\.dev|zendesk-mcp-server"
    r"|git(?:hub)?-mcp-server|\bgithubcopilot\.com"
)

Maker = Literal["ours", "other", "unknown"]

log = structlog.get_logger()


class ServerSpec(BaseModel):
    """The fields of one entry. Keys that only other clients know are ignored."""

    model_config = ConfigDict(defer_build=True, alias_generator=to_camel, coerce_numbers_to_str=True)

    type: Literal["stdio", "http", "streamable-http", "sse", "ws"] = "stdio"
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str | None = None
    url: str = ""
    headers: dict[str, str] = {}
    headers_helper: str | None = None
    timeout: float | None = Field(None, gt=0, allow_inf_nan=False)  # milliseconds
    allowed_tools: list[str] = []


@dataclass(frozen=True, repr=False)
class ServerEntry:
    name: str
    file: Path
    spec: ServerSpec  # with variables expanded
    variables: frozenset[str]  # the environment variables that it refers to
    secrets: frozenset[str]  # values to hide in anything that quotes the server
    maker: Maker  # as far as the entry's text shows


def read_configs(
    files: Sequence[Path], env: Mapping[str, str], *, local_roles: Collection[str] = (), with_extras: bool = True
) -> dict[str, ServerEntry]:
    """A later file's entry replaces an earlier one whole. Raises ConfigError, but only for an entry that a run needs.

    `local_roles` can run in this process, and without `with_extras` no extra server will be started.
    """
    written: dict[str, tuple[Path, str, Any]] = {}
    for file in files:
        text = _read_text(file)
        written |= {name: (file, text, raw) for name, raw in _raw_entries(file, text).items()}
    entries = {}
    for name, (file, text, raw) in written.items():
        fields = raw if isinstance(raw, dict) else {}
        if fields.get("disabled") is True:
            continue
        maker = _maker_of(name, fields)
        try:
            entries[name] = _parse_entry(name, file, raw, env, maker)
        except ConfigError as error:
            message = f"{file}, line {_line_of(name, text)}, entry {json.dumps(name)}: {error}"
            takes_role = maker == "ours" or (maker == "unknown" and name not in local_roles)
            if takes_role or (with_extras and fields.get("allowedTools")):
                raise ConfigError(message) from None
            log.info("entry_skipped", message=message)
    return entries


def _maker_of(name: str, fields: Mapping[str, Any]) -> Maker:
    if name not in ROLES:
        return "other"
    arguments = fields["args"] if isinstance(fields.get("args"), list) else []
    target = " ".join(map(str, [fields.get("command", ""), *arguments, fields.get("url", "")]))
    if _OUR_COMMAND.search(target):
        return "ours"
    if _VENDORS.search(target):
        return "other"
    return "ours" if target.rstrip("/").endswith(f"/{name}/mcp") else "unknown"


def checked_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """Raises ConfigError. Values are stripped, since a secret is often stored with its newline."""
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name):
            raise ConfigError('a header has a name that HTTP does not allow. Write it like "Authorization".')
        if not _HEADER_VALUE.fullmatch(value.strip()):
            raise ConfigError(f"the header {name} holds a line break or a character outside ASCII. Remove it.")
    return {name.lower(): value.strip() for name, value in headers.items()}


def _read_text(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_CONFIG_BYTES + 1)
        if len(data) > MAX_CONFIG_BYTES:
            raise ConfigError(
                f"{file} is over {MAX_CONFIG_BYTES >> 20} MB, too large for an MCP config. Check the path."
            )
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise ConfigError(f"Cannot read the MCP config {file}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ConfigError(f"{file}, line {line}: this is not UTF-8. Save the file as UTF-8.") from None


def _raw_entries(file: Path, text: str) -> dict[str, Any]:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        advice = "Double each backslash." if "escape" in error.msg else "JSON allows no comment or trailing comma."
        raise ConfigError(f"{file}, line {error.lineno}, column {error.colno}: {error.msg}. {advice}") from None
    except (RecursionError, ValueError):
        document = None
    match document:
        case {"mcpServers": dict(servers)} | {"servers": dict(servers)}:
            return servers
    raise ConfigError(f'{file} lists no servers. Write it as {{"mcpServers": {{"NAME": {{...}}}}}}.')


def _line_of(name: str, text: str) -> int:
    key = re.search(rf'"{re.escape(name)}"\s*:', text)
    return text.count("\n", 0, key.start() if key else 0) + 1


def _parse_entry(name: str, file: Path, raw: Any, env: Mapping[str, str], maker: Maker) -> ServerEntry:
    if not isinstance(raw, dict):
        raise ConfigError('it is not an object. Write {"command": ...} or {"type": "http", "url": ...}.')
    if "url" in raw and "type" not in raw:
        raise ConfigError('it has a url but no type. Add the line "type": "http",')
    if "envFile" in raw:
        raise ConfigError('envFile is not read. Pass the variables in "env", as "NAME": "${NAME}".')
    try:
        spec = ServerSpec.model_validate(raw)
    except ValidationError as error:
        first = error.errors()[0]
        raise ConfigError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
    if spec.type == "ws":
        raise ConfigError('WebSocket servers are not supported. Use "type": "http".')

    spec, used = _expand_variables(spec, env)
    if spec.type == "stdio" and not spec.command.strip():
        raise ConfigError('it has no command. Give "command", or "type": "http" and "url".')
    if spec.type != "stdio":
        try:
            spec.url = str(AnyHttpUrl(spec.url))
        except ValidationError:
            raise ConfigError("its url is missing or malformed. Write it like https://example.com/mcp.") from None
    spec.headers = checked_headers(spec.headers)
    secrets = {value for key, value in (*used.items(), *spec.env.items()) if _SECRET_NAME.search(key)}
    secrets |= {*spec.headers.values(), urlsplit(spec.url).password or "", urlsplit(spec.url).query}
    return ServerEntry(name, file, spec, frozenset(used), frozenset(secrets), maker)


def _expand_variables(spec: ServerSpec, env: Mapping[str, str]) -> tuple[ServerSpec, dict[str, str]]:
    """Returns the expanded spec, and the value of each variable that it used."""
    used: dict[str, str] = {}

    def value_of(reference: re.Match[str]) -> str:
        name, default = reference.groups()
        if not re.fullmatch(r"\w+", name):
            raise ConfigError("only ${VAR} and ${VAR:-default} are expanded. Use an environment variable.")
        # Empty counts as unset, because that is how CI passes a secret that it lacks.
        value = env[name] if env.get(name, "").strip() else default
        if value is None:
            state = "empty" if name in env else "not set"
            raise ConfigError(f"{name} is {state}. Set it, or write ${{{name}:-default}}.")
        used[name] = value
        return value

    def expand(text: str) -> str:
        return _VARIABLE.sub(value_of, text)

    expanded = spec.model_copy(
        update={
            "command": expand(spec.command),
            "args": [expand(argument) for argument in spec.args],
            "env": {key: expand(value) for key, value in spec.env.items()},
            "cwd": spec.cwd and expand(spec.cwd),
            "url": expand(spec.url),
            "headers": {key: expand(value) for key, value in spec.headers.items()},
        }
    )
    return expanded, used
