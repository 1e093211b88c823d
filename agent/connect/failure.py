from servers.errors import FailureKind


class CallFailed(Exception):
    """A call that failed for good. The message says what failed, after how many tries, and what to do."""

    def __init__(self, server: str, kind: FailureKind, message: str) -> None:
        super().__init__(message)
        self.server = server
        self.kind = kind
