"""What can be read out of free text."""

from typing import Self

from servers.schema import Result


class Frame(Result):
    file: str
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
