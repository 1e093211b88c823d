"""The Jinja templates of the eval run and of the backtest."""

import jinja2

from servers.common.text.clean import printable


def template_environment() -> jinja2.Environment:
    """Templates are named by their paths under evals/."""
    return jinja2.Environment(
        loader=jinja2.PackageLoader("evals", "."),
        autoescape=jinja2.select_autoescape(["html.j2"]),
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,  # not a macro's markup
        trim_blocks=True,
        lstrip_blocks=True,
    )


def percent(share: float, decimals: int = 0) -> str:
    """Only all is 100%: one failure in a thousand is never rounded away."""
    if share >= 1:
        return "100%"
    highest = 1 - 10 ** -(decimals + 2)
    return f"{min(share, highest):.{decimals}%}"
