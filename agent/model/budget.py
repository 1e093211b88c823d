"""What one run of a model may spend, and what it has spent."""

import time
from dataclasses import dataclass, field

from agent.model.errors import ModelStopped
from agent.report.schema import Usage


@dataclass(frozen=True)
class Budget:
    """For each ticket, or for one `ask`."""

    turns: int = 12
    tool_calls: int = 40
    tokens: int = 200_000  # input and output, summed over the turns
    seconds: float = 180


@dataclass
class BudgetMeter:
    budget: Budget
    turns: int = 0
    tool_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    context: int = 0  # the tokens that the next request will cost at least
    calls_refused_in: int | None = None  # the turn in which the tool calls ran out
    began: float = field(default_factory=time.monotonic)

    @property
    def tokens_left(self) -> int:
        return self.budget.tokens - self.input_tokens - self.output_tokens

    @property
    def seconds_left(self) -> float:
        return self.budget.seconds - (time.monotonic() - self.began)

    @property
    def last_turn_is_next(self) -> bool:
        nearly_spent = self.turns + 1 >= self.budget.turns or self.tokens_left < 3 * self.context
        return nearly_spent or self.calls_refused_in is not None

    @property
    def has_turn_left(self) -> bool:
        try:
            self.admit_turn()
        except ModelStopped:
            return False
        return True

    def admit_turn(self) -> None:
        """Raises ModelStopped unless the budget covers a request. After the tool calls run out, one turn remains."""
        if self.calls_refused_in is not None and self.turns > self.calls_refused_in:
            raise budget_spent(f"{self.budget.tool_calls} tool calls", "--max-tool-calls")
        if self.turns >= self.budget.turns:
            raise budget_spent(f"{self.budget.turns} turns", "--max-turns")
        if self.tokens_left <= self.context:
            raise budget_spent(f"{self.budget.tokens} tokens", "--max-tokens")

    def admit_call(self) -> bool:
        if self.tool_calls < self.budget.tool_calls:
            return True
        if self.calls_refused_in is None:
            self.calls_refused_in = self.turns
        return False

    def add_tokens(self, sent: int, received: int) -> None:
        self.input_tokens += sent
        self.output_tokens += received
        self.context = sent + received or self.context  # some endpoints report no usage

    def usage(self, model: str) -> Usage:
        return Usage(
            model=model,
            model_turns=self.turns,
            input_tokens=self.input_tokens,
            output_tokens=self.output_tokens,
            tool_calls=self.tool_calls,
            seconds=round(time.monotonic() - self.began, 3),
        )


def budget_spent(amount: str, flag: str) -> ModelStopped:
    return ModelStopped(f"The model did not finish within its budget of {amount}. Raise {flag} to let it go on.")
