"""What can be read out of free text."""

from typing import Annotated, Self

from pydantic import BeforeValidator, PlainSerializer

from servers.common.schema import Result

# Some traces name no file. That is null in JSON, and empty in Python so that every reader can treat it as text.
FileName = Annotated[
    str, BeforeValidator(lambda name: name or ""), PlainSerializer(lambda name: name or None, str | None)
]


class Frame(Result):
    file: FileName
    line: int | None = None
    function: str | None = None


class ParsedError(Result):
    type: str | None = None
    message: str = ""
    frames: list[Frame] = []  # innermost first
    cause: Self | None = None

    @property
    def headline(self) -> str:
        return ": ".join(filter(None, (self.type, self.message)))

    @property
    def short_type(self) -> str:
        """Without its package, which Sentry and people leave out."""
        return (self.type or "").rpartition(".")[2]

    def chain(self) -> list[Self]:
        """This error, then each cause down to the original one."""
        return [self, *self.cause.chain()] if self.cause else [self]
