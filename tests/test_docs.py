"""The manual stays true: its examples run, and its links, flags, schema and picture match the product."""

import doctest
import html
import json
import os
import re
import shlex
from pathlib import Path

import pytest

from agent.cli.arguments import parser
from agent.report.schema import Report
from servers.demo.cache import demo_world
from servers.demo.spec import demo_spec
from tests.fakes.command import agent
from tests.fakes.loopback import serve
from tests.fakes.models import FakeModel, call, submit
from tests.fakes.sentry import FakeSentry
from tests.fakes.zendesk import FakeZendesk

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text(encoding="utf-8")
MANUAL = {path.relative_to(ROOT).as_posix(): path.read_text("utf-8") for path in sorted(ROOT.glob("docs/**/*.md"))}
MANUAL_TEXT = "\n".join(MANUAL.values())
EXAMPLES = re.findall(r"(?m)^(?:python3 .* )?\S*python -m agent (.*)", README)


@pytest.mark.parametrize("example", EXAMPLES)
async def test_the_readme_s_examples_run(example, tmp_path, monkeypatch):
    repository = str(demo_world(Path(os.environ["TRIAGE_CACHE_DIR"])).repository)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bug.md").write_text("Export fails\n\nKeyError: 'JPY'")
    model = FakeModel()
    answer = call("submit_answer", answer="See #1042.", citations=["#1042"])
    model.play(lambda request: answer if "submit_answer" in json.dumps(request["tools"]) else submit())
    with FakeZendesk().serving() as zendesk, FakeSentry(demo_spec().issues).running() as sentry, serve(model) as url:
        zendesk.add_ticket(1042, "Export fails", "KeyError: 'JPY'")
        env = zendesk.env | sentry.env | {"TRIAGE_REPOS": repository}
        env |= {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "made-up"}
        ran = await agent(*shlex.split(example.replace("~/src/shop", repository)), env=env)
    assert (ran.status, bool(ran.stdout)) == (0, True), ran.stderr
    assert len(zendesk.notes(1042)) == ("--post" in example)


@pytest.mark.parametrize("example", re.findall(r"(?m)^python -m agent (triage .*--demo(?!.*--model).*)", MANUAL_TEXT))
async def test_the_manual_s_demo_examples_run(example):
    ran = await agent(*shlex.split(example))
    assert (ran.status, "#1042" in ran.stdout) == (0, True), ran.stderr


def test_ci_runs_the_readme_s_test_command():
    [command] = re.findall(r"(?m)^python3 .*pytest.*", README)
    assert command in (ROOT / ".ci/run").read_text()


async def test_the_picture_shows_today_s_report():
    def words(text):
        return re.sub(r"\s+|[\d.]+\ss\.\s*$", "", text.strip())

    drawn = re.findall(r'<text class="r-r\d+"[^>]*>([^<]*)', (ROOT / "docs/report.svg").read_text(encoding="utf-8"))
    printed = (await agent("triage", 1042, "--demo")).stdout
    assert words(html.unescape("".join(drawn))) == words(printed), "Run python docs/draw_report.py"


def test_the_published_schema_is_the_report_s():
    published = json.loads((ROOT / "docs/report.schema.json").read_bytes())
    assert published == Report.model_json_schema(mode="serialization")


def test_every_flag_and_variable_is_in_the_manual():
    source = "".join(path.read_text("utf-8") for name in ("agent", "servers") for path in (ROOT / name).rglob("*.py"))
    variables = set(re.findall(r'"((?:TRIAGE|ZENDESK|SENTRY)_[A-Z_]*[A-Z])"', source))
    commands = parser()._subparsers._group_actions[0].choices.values()
    flags = {flag for command in commands for flag in re.findall(r"--[a-z-]+", command.format_usage())}
    assert {name for name in variables | flags if name not in MANUAL_TEXT} == set()
    assert len(variables) > 10 < len(flags)


def test_every_field_of_the_report_is_in_the_reference():
    assert [name for name in Report.model_fields if f"`{name}`" not in MANUAL["docs/reference/report.md"]] == []


def test_the_readme_leads_to_every_page():
    assert [name for name in MANUAL if f"]({name})" not in README] == []


def test_the_pages_that_the_source_names_exist():
    source = [path for name in ("agent", "servers", "evals") for path in (ROOT / name).rglob("*.py")]
    named = {name for path in source for name in re.findall(r"docs/[\w/-]+\.md", path.read_text("utf-8"))}
    assert named
    assert named <= set(MANUAL)


@pytest.mark.parametrize("name", ["README.md", "SKILL.md", "CHANGELOG.md", *MANUAL])
def test_links_lead_somewhere(name):
    page = ROOT / name
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


@pytest.mark.parametrize("name", [name for name, text in MANUAL.items() if "```pycon" in text])
def test_the_python_examples_run(name):
    failed, attempted = doctest.testfile(str(ROOT / name), module_relative=False, encoding="utf-8")
    assert attempted > failed == 0
