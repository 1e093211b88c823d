"""Writes the four outputs. In each, whatever came from a case, a ticket or a model stays text."""

import re
from functools import partial
from pathlib import Path

from evals.outputs.junit import junit
from evals.outputs.page import page_context
from evals.results import Mode, Results
from evals.templates import percent, template_environment

MODE_NOTES: dict[Mode, str] = {
    "rules": "no model",
    "scripted": "a fixed script, to test the guards; not a model's score",
    "live": "a real model's judgment",
}


def write_outputs(results: Results, folder: Path) -> None:
    templates = template_environment()
    templates.filters |= {"code": _code_span, "percent": partial(percent, decimals=1)}
    templates.globals |= {"results": results, "mode_notes": MODE_NOTES}
    outputs = {
        "results.json": results.model_dump_json(indent=1),
        "junit.xml": junit(results),
        "summary.md": templates.get_template("outputs/summary.md.j2").render(),
        "index.html": templates.get_template("outputs/index.html.j2").render(page_context(results)),
    }
    for name, text in outputs.items():
        (folder / name).write_text(text, encoding="utf-8")


def _code_span(text: str) -> str:
    """Inside a code span, Markdown makes no link, image, mention or HTML."""
    line = " ".join(text.split())
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{fence} {line} {fence}"
