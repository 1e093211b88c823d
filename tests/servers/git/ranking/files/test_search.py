import json

import pytest

from servers.git.ranking.files import shortlist
from servers.git.ranking.index import loader
from tests.fakes.git_repo import GitRepo

TEXTS = {
    "loan": ("Loan", "Ausleihe", "貸出"),
    "renew": ("Renew loan", "Ausleihe verlängern", "貸出を延長"),
    "shelf": ("Shelf", "Regal", "本棚"),
    "penalty": ("Penalty", "Gebühr", "罰金"),
    "e17": ("Someone is waiting for {title}. Bring it back by Friday.", "Bitte bis Freitag zurückbringen.", "返却"),
    "hello": ("Welcome to the libary", "Wilkommen in der Bücherei", "ようこそ"),
}
LIBRARY = {
    "app/loans.js": "export function renewLoan(loan) {\n  loan.due += 14\n}\n",
    "app/shelves.js": "export function sortShelf(shelf) {\n  shelf.sort()\n}\n",
    "app/penalties.js": "export function addPenalty(member) {\n  member.owes += 1\n}\n",
    "app/guard.js": "export function check(item) {\n  if (item.holds)\n    alert(t('desk.e17'))\n}\n",
    "app/home.js": "export function greet() {\n  return t('desk.hello')\n}\n",
    **{
        f"app/locales/{language}.json": json.dumps(
            {"desk": {key: texts[at] for key, texts in TEXTS.items()}}, indent=2, ensure_ascii=False
        )
        for at, language in enumerate(["en", "de", "ja"])
    },
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    repo = GitRepo(tmp_path_factory.mktemp("repos") / "library")
    repo.commit("Start", LIBRARY)
    return repo


@pytest.mark.parametrize(
    ("title", "path"),
    [
        ("Ich kann meine Ausleihen nicht verlängern", "app/loans.js"),
        ("Die Regalansicht ist bei mir leer", "app/shelves.js"),
        ("罰金がおかしいです", "app/penalties.js"),
    ],
)
async def test_the_products_catalogues_translate_a_ticket(locate, library, title, path):
    assert (await locate(library, title=title))[0].path == path


async def test_a_reason_gives_the_customers_own_word_beside_its_translation(locate, library):
    first, *_ = await locate(library, title="Ich kann meine Ausleihen nicht verlängern")
    assert 'renew (for "verlängern")' in first.reasons[0]


@pytest.mark.parametrize(("title", "shared"), [("BadShelfError", "Shelf"), ("sort_shelf hangs", "sort_shelf")])
async def test_a_reason_gives_only_as_much_of_an_identifier_as_the_file_has(locate, library, title, shared):
    first, *_ = await locate(library, title=title)
    assert f"shares words: {shared}" in first.reasons


@pytest.mark.parametrize(
    "title",
    [
        "Ich kann das Passwort nicht zurücksetzen",
        "No puedo restablecer mi contraseña",
        "パスワードをリセットできません",
    ],
)
async def test_with_no_catalogue_the_words_that_most_applications_have_are_translated(locate, tmp_path, title):
    repo = GitRepo(tmp_path / "shop")
    repo.commit("Start", {"a.py": "def print_invoice():\n  1\n", "b.py": "def reset_password():\n  1\n"})
    assert [each.path for each in await locate(repo, title=title)] == ["b.py"]


@pytest.mark.parametrize(
    "report",
    [
        "All I get is: Someone is waiting for Emma. Bring it back by Friday.",
        "Bei mir steht nur noch „Bitte bis Freitag zurückbringen“, und ich weiß nicht warum.",
    ],
)
async def test_a_quoted_text_leads_to_the_line_that_shows_it(locate, library, report):
    found = await locate(library, report=report)
    assert (found[0].path, found[0].line) == ("app/guard.js", 3)
    assert found[0].reasons == ["line 3 has text the report quotes"]
    assert not [each for each in found if "locales" in each.path]


@pytest.mark.parametrize(
    ("title", "report", "language"),
    [
        ("Typo on the home page", 'It says "libary".', "en"),
        ("Home page", 'There is a spelling mistake: "Welcome to the libary" should say library.', "en"),
        ("Wrong translation in German", 'I see "Wilkommen".', "de"),
        ("Tippfehler auf der Startseite", "Da steht „Wilkommen“, und das ist nicht richtig.", "de"),
    ],
)
async def test_a_report_about_wording_puts_the_catalogue_first(locate, library, title, report, language):
    found = await locate(library, title=title, report=report)
    assert (found[0].path, found[0].line) == (f"app/locales/{language}.json", 8)
    assert sum(each.confidence for each in found) <= 1


@pytest.mark.parametrize(
    ("title", "report"),
    [
        ("Cannot renew", 'I made a typo in my name, and now "Renew loan" does nothing.'),
        ("Cannot renew the translation of a novel", '"Renew loan" does nothing.'),
    ],
)
async def test_no_other_report_does(locate, library, title, report):
    found = await locate(library, title=title, report=report)
    assert found[0].path == "app/loans.js"
    assert not [each for each in found if "locales" in each.path]


@pytest.mark.parametrize(
    ("report", "path", "function"),
    [
        ("The shelf will not sort", "app/shelves.js", "sortShelf"),
        ("TypeError: no\n    at check (/srv/app/guard.js:2:3)", "app/guard.js", "check"),
        ("All I get is: Someone is waiting for Emma. Bring it back by Friday.", "app/guard.js", "check"),
    ],
)
async def test_a_very_large_repository_is_parsed_only_where_the_report_points(
    locate, library, monkeypatch, report, path, function
):
    parsed, build = [], loader.source_record
    monkeypatch.setattr(loader, "source_record", lambda text, suffix: parsed.append(text) or build(text, suffix))
    monkeypatch.setattr(loader, "MOST_FILES_IN_FULL", 3)
    monkeypatch.setattr(shortlist, "MOST_FILES", 1)
    found = await locate(library, report=report)
    assert [(each.path, each.function) for each in found] == [(path, function)]
    assert parsed == [LIBRARY[path].encode()]
