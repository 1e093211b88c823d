import pytest

from agent.rules.judge import judge
from agent.rules.reply import draft_reply
from agent.rules.team import read_team
from agent.rules.team_rules import with_team
from servers.common.errors import ConfigError
from servers.git.schema import Located, Location
from tests.fakes.command import agent
from tests.fakes.evidence import evidence_of
from tests.fakes.models import submit

CRASH = "The invoice export crashes for refunds.\nKeyError: 'JPY'"
LOCATED = Located(
    revisions=[], locations=[Location(repo="app", path="src/billing/export.py", confidence=0.9)], owners=["@acme/pay"]
)
TICKET = {"tags": ["VIP"], "organization_id": 77, "organization": "Kestrel Freight"}


@pytest.fixture
def team(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "team.toml").write_bytes(text.encode(encoding))
        return tmp_path / "team.toml"

    return write


def judged(file, text=CRASH, **changes):
    evidence = evidence_of("Invoice export fails", text, ticket=TICKET, located=LOCATED)
    report = judge(evidence)
    return with_team(report.model_copy(update=changes), report, evidence, read_team(file))


@pytest.mark.parametrize(
    ("when", "holds"),
    [
        *(
            (when, True)
            for when in (
                'tag = "vip"', 'tag = ["gold", "vip"]', 'text = "REFUND"', 'kind = "Bug", verdict = "new_bug"',
                'organization = "kestrel freight"', "organization = 77", 'owner = "acme/pay"', 'path = "src/billing/"',
                'path = "billing"', 'path = "src/**/export.py"', 'path = "*.py"', "",
            )
        ),
        *(
            (when, False)
            for when in (
                'tag = "vi"', 'text = "port"', 'tag = "vip", kind = "question"', 'flag = "legal"', "organization = 7",
                'owner = "@acme/web"', 'path = "billing/export.py"', 'path = "src/bill"',
            )
        ),
    ],
)  # fmt: skip
def test_a_rule_applies_when_all_its_conditions_hold(team, when, holds):
    report = judged(team(f'[[rules]]\nwhen = {{ {when} }}\ntags = ["hit"]'))
    assert report.tags == (["hit"] if holds else [])


def test_the_first_group_wins_tags_add_up_and_priority_is_never_lowered(team):
    rule = '[[rules]]\nwhen = {{ tag = "vip" }}\npriority = "{}"\ngroup = {}\ntags = ["{}"]\n'
    report = judged(team(rule.format("urgent", '"Key accounts"', "a") + rule.format("low", 42, "b")))
    assert (report.priority, report.group.name, report.tags) == ("urgent", "Key accounts", ["a", "b"])
    assert report.priority_reasons[0] == "the team's rule for tag vip"


async def test_a_model_neither_lowers_the_team_s_priority_nor_picks_a_rule(shop, team):
    rules = '[[rules]]\nwhen = { kind = "bug" }\npriority = "urgent"\n'
    rules += '[[rules]]\nwhen = { kind = "feature" }\ngroup = "Ideas"'
    file = team(f'signature = "Acme"\n{rules}')
    answer = submit(priority="low", kind="feature", draft_reply="Thank you, we are on it.")
    report = (await shop.triage(answer, flags=("--team", file))).json
    assert (report["priority"], report["group"]) == ("urgent", None)
    assert report["draft_reply"] == "Thank you, we are on it.\n\nAcme"


def test_the_team_s_reply_replaces_ours_in_its_language(team):
    file = team('signature = "Acme"\n[replies.de]\nnew_bug = "Wir prüfen {topic}."\nalready_fixed = "Neu: {release}"')
    evidence = evidence_of("Invoice export fails", CRASH)
    german = judge(evidence).model_copy(update={"language": "de"})
    german.draft_reply = draft_reply(german, evidence)
    assert (
        with_team(german, german, evidence, read_team(file)).draft_reply == "Wir prüfen Invoice export fails.\n\nAcme"
    )
    assert judged(file).draft_reply.startswith("Hello,")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_the_same(team, encoding):
    assert read_team(team('signature = "Grüße, Ihr Team"\r\n', encoding)).signature == "Grüße, Ihr Team"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('signatur = "A"', "there is no key signatur here. Did you mean signature?"),
        (
            '[[rules]]\nwhen = { tags = "a" }\ngroup = "G"',
            "rules[1].when: there is no key tags here. Did you mean tag?",
        ),
        ('[[rules]]\nwhen = { tag = "a" }\npriority = "p1"', "rules[1].priority: 'p1' is not allowed. Use 'low',"),
        ('[[rules]]\nwhen = { flag = "fire" }\ngroup = "G"', "rules[1].when.flag: 'fire' is not allowed"),
        ('[[rules]]\nwhen = { tag = "a" }', "rules[1]: the rule does nothing"),
        ('[[rules]]\ngroup = "G"', "rules[1].when: it is missing"),
        ('[[rules]]\nwhen = { tag = [] }\ngroup = "G"', "rules[1].when.tag: the list is empty"),
        ('[[rules]]\nwhen = {}\ntags = ["two words"]', "rules[1].tags: a tag has only letters"),
        ('[[rules]]\nwhen = {}\ngroup = "G"\nsignature = "A"', "Move it to the top of the file"),
        ('[rules]\ngroup = "G"', "Start each rule with [[rules]]"),
        ('[replies.german]\nregression = "A"', "replies.german: name the language by its two-letter code"),
        ('[replies.de]\nregresion = "A"', "replies.de.regresion: 'regresion' is not allowed"),
        ('[replies.de]\nregression = "{name}"', "there is no placeholder {name}"),
        ("signature = \u201cA\u201d", "line 1, column 13). Put text in straight quotes"),
        ("[rules]\nwhen = {}\n[rules]", "Start each rule with [[rules]]"),
        ("[replies.de]\n[replies.de]", "Write that heading once"),
        ('signature = "A"\nsignature = "B"', "Give each key once"),
        ('signature = "Regards\nSupport"', "between three quotes"),
        ('signature = "C:\\Support"', "Write a backslash twice"),
        ('signature: "A"', "key = value"),
        ('[[rules]]\nwhen = {\ntag = "vip"\n}', "on one line"),
        ('[[rules]]\nwhen = { tag = "vip" kind = "bug" }', "with commas between"),
        ('[replies.de]\nsignature = "A"', "replies.de.signature: Move it to the top"),
    ],
)
def test_a_mistake_names_its_key_and_the_fix(team, text, said):
    with pytest.raises(ConfigError) as raised:
        read_team(team(text))
    assert said in str(raised.value)


async def test_the_demo_has_a_file_and_a_wrong_one_is_exit_2(team):
    report = (await agent("triage", 1042, "--demo", "--format", "json")).json
    assert (report["group"]["name"], report["tags"][-1]) == ("Key accounts", "escalated")
    assert report["draft_reply"].endswith("The Tallywick support team")
    ran = await agent("triage", 1042, "--demo", "--team", team("colour = 1"))
    assert (ran.status, ran.stdout) == (2, "")
