"""What a command takes from its process, passed in so that tests and evals can run commands side by side."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import BinaryIO, TextIO


class Exit(IntEnum):
    OK = 0
    FAILED = 1
    USAGE = 2
    PARTIAL = 3
    REFUSED = 4

    @classmethod
    def worst(cls, statuses: Collection["Exit"]) -> "Exit":
        return next((status for status in (cls.USAGE, cls.FAILED, cls.PARTIAL) if status in statuses), cls.OK)


@dataclass(frozen=True)
class Process:
    env: Mapping[str, str]
    stdin: BinaryIO
    stdout: TextIO
    stderr: TextIO
