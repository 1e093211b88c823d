"""The team's file: its rules, its signature and its own replies. A mistake in it names its key and the fix."""

import difflib
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from agent.report.schema import Kind, Verdict
from servers.common.errors import ConfigError
from servers.common.text.decoding import decode
from servers.common.ticket_fields import Priority

LARGEST_FILE_BYTES = 1 << 20
PLACEHOLDERS = ("topic", "release")

Flag = Literal[
    "security_report", "outage", "data_loss", "legal", "churn_risk", "wrong_charge", "auto_reply", "spam",
    "leaked_credential", "hidden_text",
]  # fmt: skip
ReplyName = Literal[
    Verdict,
    "feature",
    "question",
    "other",
    "security_report",
    "legal",
    "wrong_charge",
    "outage",
    "data_loss",
    "closing",
]

_MOVE_UP = "Move it to the top of the file, above the first [[rules]] or [replies]"
_USUAL_SYNTAX_FIX = 'Put text in straight quotes ("), and indent with plain spaces.'
# By a part of tomllib's message.
_SYNTAX_FIXES = {
    "('rules',)": "Start each rule with [[rules]], in double brackets.",
    "Cannot declare": "Write that heading once, with all its keys under it.",
    "Cannot overwrite": "Give each key once. Start each rule with [[rules]].",
    "Illegal character '\\n'": 'Close the quotes, or put text of several lines between three quotes (""").',
    "Unescaped '\\'": "Write a backslash twice, or put the text in single quotes.",
    "Expected '='": "Write each line as key = value.",
    "key part": "Keep all of a when = { ... } on one line, with no comma after its last value.",
    "Unclosed inline table": "Keep all of a when = { ... } on one line, with commas between its keys.",
}

T = TypeVar("T")


def _as_list(value: object) -> object:
    if value == []:
        raise ValueError("the list is empty. Give a value, or remove the key")
    return value if isinstance(value, list) else [value]


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _name(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty. Give a value, or remove the key")
    return text.strip()


def _tag(text: str) -> str:
    if not re.fullmatch(r"[\w/:.-]{1,80}", text.strip()):
        raise ValueError("a tag has only letters, digits, _ and -, with no spaces. Write it like key_account")
    return text.strip().lower()


def _language(text: str) -> str:
    if not re.fullmatch("[a-z]{2}", text.lower()):
        raise ValueError("name the language by its two-letter code, as in [replies.de]")
    return text.lower()


def _reply(text: str) -> str:
    if unknown := set(re.findall(r"\{([\w.]+)\}", text)) - set(PLACEHOLDERS):
        raise ValueError(f"there is no placeholder {{{min(unknown)}}}. Use {{topic}} or {{release}}")
    return _name(text)


AnyOf = Annotated[list[T], BeforeValidator(_as_list)]
AnyCase = Annotated[T, BeforeValidator(_lower)]
Name = Annotated[str, AfterValidator(_name)]
Tag = Annotated[str, AfterValidator(_tag)]


class _Table(BaseModel):
    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _keys_are_known(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError(f"it must be a table, with any of the keys {', '.join(cls.model_fields)}")
        for key in given.keys() - cls.model_fields.keys():
            close = difflib.get_close_matches(key, list(cls.model_fields), 1)
            if key in Team.model_fields:
                fix = _MOVE_UP
            else:
                fix = f"Did you mean {close[0]}" if close else f"The keys here are {', '.join(cls.model_fields)}"
            raise ValueError(f"there is no key {key} here. {fix}")
        return given


class When(_Table):
    """Every key that is given must hold. A list holds if any of its values does."""

    tag: AnyOf[Tag] = []
    text: AnyOf[Name] = []
    kind: AnyOf[AnyCase[Kind]] = []
    flag: AnyOf[AnyCase[Flag]] = []
    verdict: AnyOf[AnyCase[Verdict]] = []
    organization: AnyOf[Name] = []
    owner: AnyOf[Name] = []
    path: AnyOf[Name] = []

    def __str__(self) -> str:
        given = self.model_dump(exclude_defaults=True)
        return " and ".join(f"{key} {' or '.join(values)}" for key, values in given.items()) or "every ticket"


class TeamRule(_Table):
    when: When
    priority: AnyCase[Priority] | None = None
    group: Name | None = None
    tags: AnyOf[Tag] = []

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if not (self.priority or self.group or self.tags):
            raise ValueError("the rule does nothing. Give it a priority, a group or tags")
        return self


class Team(_Table):
    signature: str = ""
    intake_groups: AnyOf[Name] = []
    rules: list[TeamRule] = []
    replies: dict[
        Annotated[str, AfterValidator(_language)], dict[ReplyName, Annotated[str, AfterValidator(_reply)]]
    ] = {}


def read_team(path: Path) -> Team:
    """Raises ConfigError."""
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"Cannot read the team's file {path}: {error.strerror}. Check the path.") from None
    if len(data) > LARGEST_FILE_BYTES:
        raise ConfigError(f"{path} is over 1 MB, too large for a team's file. Check the path.")
    try:
        return Team.model_validate(tomllib.loads(re.sub(r"\r\n?", "\n", decode(data))))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        advice = next((fix for sign, fix in _SYNTAX_FIXES.items() if sign in str(error)), _USUAL_SYNTAX_FIX)
        raise ConfigError(f"{path} is not TOML: {error}. {advice}") from None
    except ValidationError as error:
        raise ConfigError(f"{path}: {_described(error.errors()[0])}") from None


def _described(mistake: Any) -> str:
    steps = [step for step in mistake["loc"] if step != "[key]"]
    key = "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in steps).lstrip(".")
    key = re.sub(r"(?<!rules)\[\d+\]", "", key)
    fixes = {
        "missing": 'it is missing. Write it like when = { tag = "vip" }',
        "literal_error": f"{mistake['input']!r} is not allowed. Use {mistake.get('ctx', {}).get('expected')}",
        "list_type": "it must be a list. Start each rule with [[rules]], in double brackets",
        "dict_type": 'it must be a table. Write [replies.de], and under it regression = "..."',
        "string_type": "it must be text. Put it in quotes",
    }
    fix = fixes.get(mistake["type"], mistake["msg"].removeprefix("Value error, "))
    if steps[:1] == ["replies"] and steps[-1] in Team.model_fields:
        fix = _MOVE_UP
    return f"{key}{': ' if key else ''}{fix}{'?' if 'Did you mean' in fix else '.'}"
