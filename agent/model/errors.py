"""Replies that must not be acted on, in the same words for every provider."""

from agent.model.budget import Stopped

CUT_OFF = "The model's reply was cut off at its length limit. Try again, or use a model with more room."
REFUSED = "The model refused to answer. Read the ticket yourself, or try another model."
TOO_LONG = "The conversation outgrew the model's context window. Use a model with a larger one."
MALFORMED = "The model's reply did not fit the tools' schemas. Try again, or try another model."


class Halted(Stopped):
    """The request was answered, and so paid for."""

    def __init__(self, message: str, sent: int, received: int) -> None:
        super().__init__(message)
        self.tokens = sent, received
