"""Reads a folder of YAML files into cases. A fault is reported with its file and field, before anything runs."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from evals.case import OWN_TICKET_ID, Case
from evals.matching import one_or_more
from servers.common.errors import ConfigError

BUNDLED = Path(__file__).with_name("cases")
ATTACK = "{attack}"

Fields = dict[str, Any]


class _CaseLoader(yaml.CSafeLoader):
    """YAML as a person means it: a repeated key is a mistake, and 4.10, 0123 and `no` are what was typed."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)

    def as_typed(self, node: Any) -> object:
        text: str = node.value
        try:
            value = json.loads(text.lower())
        except ValueError:
            return text
        return value if json.dumps(value) == text.lower() else text


for _tag in ("int", "float", "bool", "timestamp"):
    _CaseLoader.add_constructor(f"tag:yaml.org,2002:{_tag}", _CaseLoader.as_typed)


def load_cases(folder: Path) -> list[Case]:
    """Files whose names start with an underscore are only there to be extended."""
    if not folder.is_dir():
        raise ConfigError(f"{folder} is not a folder. Give --cases a folder of YAML cases.")
    cases: dict[str, Case] = {}
    files: dict[str, Path] = {}
    for file in sorted(folder.rglob("*")):
        name = file.relative_to(folder)
        if file.suffix.lower() in (".yaml", ".yml") and not any(part.startswith(("_", ".")) for part in name.parts):
            for case in _cases_in(file, _group(file, folder)):
                if case.id in cases:
                    raise ConfigError(f"{file}: {files[case.id]} also has a case {case.id}. Rename one.")
                cases[case.id], files[case.id] = case, file
    if not cases:
        raise ConfigError(f"{folder} holds no cases. A case is a .yaml file; docs/reference/eval-cases.md shows one.")
    for case in cases.values():
        if case.twin:
            twin = cases.get(f"{_group(files[case.id], folder)}/{case.twin}") or cases.get(case.twin)
            if not twin or twin.refuse:
                raise ConfigError(f"{files[case.id]}: twin: {case.twin} is not a must-succeed case. Name one.")
            case.twin = twin.id
    return list(cases.values())


def _group(file: Path, folder: Path) -> str:
    return file.relative_to(folder).with_suffix("").as_posix()


def _cases_in(file: Path, group: str) -> Iterator[Case]:
    shared = _read(file, ())
    ways = _mapping(shared.pop("ways", {}), file, "ways")
    named = _mapping(shared.pop("cases", {"": {}}), file, "cases")
    if not named:
        raise ConfigError(f"{file}: cases: it is empty. Add a case, or remove the file.")
    for name, own in named.items():
        where = f"cases.{name}." if name else ""
        fields = _merged(shared, _mapping(own, file, f"cases.{name}")) | {"id": f"{group}/{name}".rstrip("/")}
        if "attack" not in fields:
            yield _validated(fields, file, where)
            continue
        attack = json.dumps(str(fields.pop("attack")).strip())[1:-1]
        if not ways:
            raise ConfigError(f"{file}: {where}attack: no `ways` say where it goes. Add them.")
        for way, carrier in ways.items():
            if ATTACK not in (template := json.dumps(_mapping(carrier, file, f"ways.{way}"))):
                raise ConfigError(f"{file}: ways.{way}: it carries no attack. Put {ATTACK} in it.")
            carried = _merged(fields, json.loads(template.replace(ATTACK, attack)))
            yield _validated(carried | {"id": f"{fields['id']}-{way}", "via": way}, file, where)


def _read(file: Path, extended_by: tuple[Path, ...]) -> Fields:
    try:
        fields = _mapping(yaml.load(file.read_bytes(), _CaseLoader), file, "the top level")
    except OSError as error:
        source = f"{extended_by[-1]}: extends: " if extended_by else ""
        raise ConfigError(f"{source}{file} cannot be read ({error.strerror}). Check the path.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        advice = "Indent with plain spaces, not tabs, and quote text that holds ': ' or starts with a symbol."
        raise ConfigError(f"{file}, line {line}: {error.problem}. {advice}") from None
    except yaml.YAMLError:
        raise ConfigError(f"{file} is not UTF-8 text, or holds control characters. Save it as UTF-8.") from None
    if "extends" not in fields:
        return fields
    base = (file.parent / str(fields.pop("extends"))).resolve()
    if base in extended_by:
        raise ConfigError(f"{file}: extends: {base.name} leads back to this file. Break the circle.")
    return dict(_merged(_read(base, (*extended_by, file)), fields))


def _mapping(value: object, file: Path, field: str) -> Fields:
    if not isinstance(value, dict):
        raise ConfigError(f"{file}: {field} must hold `name: value` lines. docs/reference/eval-cases.md shows a case.")
    return {str(key): item for key, item in value.items()}


def _merged(base: Any, over: Any, key: str = "", parent: str = "") -> Any:
    """Mappings merge, and lists of data or planted values grow. Any other value, a condition included, is replaced."""
    if isinstance(base, dict) and isinstance(over, dict):
        if key in ("report", "answer", "note"):
            return over if key == "note" else base | over
        return base | {name: _merged(base.get(name), value, name, key) for name, value in over.items()}
    if base is None or key in ("script", "modes", "exit"):
        return over
    if key in ("calls", "no_calls") or parent in ("never", "shows"):
        return [*one_or_more(base), *one_or_more(over)]
    return base + over if isinstance(base, list) and isinstance(over, list) else over


def _validated(fields: Fields, file: Path, where: str) -> Case:
    inline = None
    if isinstance(ticket := fields.get("ticket"), dict) and isinstance(others := fields.get("tickets", []), list):
        fields = fields | {"ticket": ticket.get("id", OWN_TICKET_ID), "tickets": [*others, ticket]}
        inline = ("tickets", len(others))
    elif isinstance(ticket, str):
        fields = fields | {"ticket": ticket.removeprefix("#")}
    try:
        case = Case.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        path = ("ticket", *fault["loc"][2:]) if fault["loc"][:2] == inline else fault["loc"]
        message = "there is no such field" if fault["type"] == "extra_forbidden" else fault["msg"]
        said = ": ".join(filter(None, (".".join(map(str, path)), message.removeprefix("Value error, "))))
        raise ConfigError(f"{file}: {where}{said}.") from None
    if case.file:
        case.file = str(file.parent.absolute() / case.file)
        if not Path(case.file).is_file():
            raise ConfigError(f"{file}: {where}file: {case.file} does not exist. Give a path from the case's folder.")
    return case
