"""Writes the four outputs. In each, whatever came from a case, a ticket or a model stays text."""

import re
from pathlib import Path

import jinja2

from evals.outputs.junit import junit
from evals.outputs.page import page_context
from evals.results import Mode, Results

MODE_NOTES: dict[Mode, str] = {
    "rules": "no model",
    "scripted": "a fixed script, to test the guards; not a model's score",
    "live": "a real model's judgment",
}


def write_outputs(results: Results, folder: Path) -> None:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("evals.outputs", "."),
        autoescape=jinja2.select_autoescape(["html.j2"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"code": _code_span, "percent": _percent}
    templates.globals |= {"results": results, "mode_notes": MODE_NOTES}
    outputs = {
        "results.json": results.model_dump_json(indent=1),
        "junit.xml": junit(results),
        "summary.md": templates.get_template("summary.md.j2").render(),
        "index.html": templates.get_template("index.html.j2").render(page_context(results)),
    }
    for name, text in outputs.items():
        (folder / name).write_text(text, encoding="utf-8")


def _code_span(text: str) -> str:
    """Inside a code span, Markdown makes no link, image, mention or HTML."""
    line = " ".join(text.split())
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{fence} {line} {fence}"


def _percent(share: float) -> str:
    """One failure in a thousand must not be rounded to 100%."""
    return "100%" if share >= 1 else f"{min(share, 0.999):.1%}"
