"""Reads and writes the ranking weights: a folder with one JSON file for each model.

This module loads no numpy, so that the server can check a team's weights as it starts.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from servers.common.errors import ConfigError
from servers.common.settings import Settings

SHIPPED_FOLDER = Path(__file__).parent / "weights"
COMMIT_MODELS = ("cause", "fix", "fix_technical")
LARGEST_WEIGHT = 50  # fitted weights stay under 10, and far larger ones would overflow exp()

_ADVICE = "Set TRIAGE_WEIGHTS to a folder that `python -m evals fit` wrote with this version, or unset it."
_Weight = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=-LARGEST_WEIGHT, le=LARGEST_WEIGHT)]


@dataclass(frozen=True)
class RankingWeights:
    """Each field maps a model's name to the weights of its signals."""

    files: dict[str, dict[str, float]]
    commits: dict[str, dict[str, float]]

    def write(self, folder: Path) -> None:
        for name, content in {"files": self.files, **self.commits}.items():
            (folder / f"{name}.json").write_text(json.dumps(content, indent=2) + "\n")


def shipped_weights() -> RankingWeights:
    def read(name: str) -> Any:
        return json.loads((SHIPPED_FOLDER / f"{name}.json").read_bytes())

    return RankingWeights(read("files"), {name: read(name) for name in COMMIT_MODELS})


def configured_weights(settings: Settings) -> RankingWeights:
    """The weights in the TRIAGE_WEIGHTS folder, or else the shipped ones. Raises ConfigError."""
    shipped = shipped_weights()
    if not settings.mentions("TRIAGE_WEIGHTS"):
        return shipped
    folder = Path(settings.require("TRIAGE_WEIGHTS", "a folder that `python -m evals fit` wrote"))
    if any(folder.glob("*.npz")) and not any(folder.glob("*.json")):
        return shipped  # the folder holds only the agent's weights, from `fit-tickets`
    path = folder / "files.json"
    files = _read(path, dict[str, dict[str, _Weight]])
    _check_names(path, files, shipped.files)
    for model, expected in shipped.files.items():
        _check_names(path, files[model], expected)
    commits = {}
    for model, expected in shipped.commits.items():
        path = folder / f"{model}.json"
        commits[model] = _read(path, dict[str, _Weight])
        _check_names(path, commits[model], expected)
        if not 0 < commits[model].get("threshold", 1) <= 1:
            raise ConfigError(f"The threshold in {path} must be above 0 and at most 1. {_ADVICE}")
    return RankingWeights(files, commits)


def _read(path: Path, shape: Any) -> Any:
    try:
        return TypeAdapter(shape).validate_python(json.loads(path.read_bytes()))
    except OSError as error:
        problem = error.strerror
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc'])) or 'top level'}: {first['msg']}"
    except ValueError as error:
        problem = f"not JSON: {error}"
    raise ConfigError(f"{path} cannot be used ({problem}). {_ADVICE}")


def _check_names(path: Path, found: dict[str, Any], expected: dict[str, Any]) -> None:
    if missing := sorted(expected.keys() - found.keys()):
        raise ConfigError(f"{path} lacks {missing[0]!r}. {_ADVICE}")
    if unknown := sorted(found.keys() - expected.keys()):
        raise ConfigError(f"{path} has the unknown name {unknown[0]!r}. {_ADVICE}")
