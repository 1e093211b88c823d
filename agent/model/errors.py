"""Why a model's run ended with no result, in the same words for every provider."""

CUT_OFF = "The model's reply was cut off at its length limit. Try again, or use a model with more room."
REFUSED = "The model refused to answer. Read the ticket yourself, or try another model."
TOO_LONG = "The conversation outgrew the model's context window. Use a model with a larger one."
MALFORMED = "The model's reply did not fit the tools' schemas. Try again, or try another model."


class ModelStopped(Exception):
    """The model's work ended with no result. The message is one line with the cause and the fix."""


class UnusableReply(ModelStopped):
    """A reply that must not be acted on. Its tokens still count against the budget."""

    def __init__(self, message: str, sent: int, received: int) -> None:
        super().__init__(message)
        self.tokens = sent, received
