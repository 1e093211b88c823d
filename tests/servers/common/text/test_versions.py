import pytest
from hypothesis import given
from hypothesis import strategies as st

from servers.common.text.versions import mentions_version, read_versions, version_order


@pytest.mark.parametrize(
    ("text", "current", "last_good"),
    [
        ("We are on v4.18.", "4.18", None),
        ("Running 4.18.0-ee", "4.18.0", None),
        ("**Version:** `2.0.0-rc.1`", "2.0.0-rc.1", None),
        ("### What version are you using?\r\n\r\n11.0\r\n", "11.0", None),
        ("Upgraded from 4.17 to 4.18 and it broke", "4.18", "4.17"),
        ("After the update 4.17.2 -> 4.18.0 exports fail", "4.18.0", "4.17.2"),
        ("Found during a 4.17 -> 4.18 upgrade", "4.18", "4.17"),
        ("It crashes in 4.18. Installing 4.17.2 fixes the error.", "4.18", "4.17.2"),
        ("Went from 4.17 to 4.18", "4.18", "4.17"),
        ("We upgraded to 4.18 from 4.17.", "4.18", "4.17"),
        ("It worked in 4.17 but fails in 4.18", "4.18", "4.17"),
        ("Works on 4.17, broken on 4.18.", "4.18", "4.17"),
        ("4.17 was fine. 4.18 crashes.", "4.18", "4.17"),
        ("Export fails on 4.18 and worked on 4.17", "4.18", "4.17"),
        ("It doesn't work in 4.18. This did not happen in 4.17.", "4.18", "4.17"),
        ("Export stopped working in 4.18", "4.18", None),
        ("Everything works on 4.18 except the export", "4.18", None),
        ("We are on 4.18 and login works", "4.18", None),
        ("v4.18 is broken, so we rolled back to 4.17", "4.18", "4.17"),
        ("Last known good version: 4.16.2\nCurrent version: 4.18.1", "4.18.1", "4.16.2"),
        ("Since 4.17 it is slow. We now run version 4.19.", "4.19", None),
        ("We use 4.17. Is it fixed in 4.19? We cannot upgrade to 4.18 yet.", "4.17", None),
        ("Chrome 120.0.6099, macOS 14.2.1, app version 4.18", "4.18", None),
        ("Python version: 3.11.4\nNode.js v20.1.0\nOS: Ubuntu 22.04\nShop 4.18.1", "4.18.1", None),
        ("We upgraded Python from 3.10 to 3.11; we are on v4.18", "4.18", None),
        ("Mozilla/5.0 (X11) Chrome/120.0.1 Safari/537.36", None, None),
        ("Browser: Vivaldi 6.5.3\nOperating system: Pop 22.4.1", None, None),
        ('File "/usr/lib/python3.11/site-packages/x-1.2.3/a.py" from 10.0.0.12', None, None),
        ("It takes 4.5 seconds with 1.5 GB, costs $4.18 and is off by 0.01", None, None),
        ("An order with 19.99 in the cart, placed on 12.03.2024 at 10.30", None, None),
        ("2024-05-01 12:00:01.123 ERROR", None, None),
        ("2.7.6 was fine, 2.7.7 is broken", "2.7.7", "2.7.6"),
        ("2.7.6 worked without problems. With 2.7.7 I cannot save because of an error", "2.7.7", "2.7.6"),
        ("v8.06: it is slow. Before v8.05 it took a second", "8.06", None),
        ("It began when we updated from v8.19 to v8.47. We're now on version 8.74", "8.74", "8.19"),
        ("We downgraded from 2.7.7 to 2.7.6", "2.7.7", "2.7.6"),
        ("Laravel 10.2.1, Spring Boot 3.1.0, MongoDB 6.0.4, Ruby on Rails 7.1.2", None, None),
        ("Wir haben von 1.1.0 auf 1.1.1 aktualisiert", "1.1.1", "1.1.0"),
        ("Nach dem Update von Version 1.1 auf Version 1.2 geht nichts", "1.2", "1.1"),
        ("Mit 1.1.0 lief es ohne Probleme, in 1.1.1 funktioniert es nicht", "1.1.1", "1.1.0"),
        ("Bis 1.1.0 war alles gut. Wir nutzen 1.1.1.", "1.1.1", "1.1.0"),
        ("1.1.1 ist kaputt, also sind wir auf 1.1.0 zurückgegangen", "1.1.1", "1.1.0"),
        ("Wir haben PHP von 8.1.2 auf 8.2.0 aktualisiert", None, None),
        ("Nous sommes passés de la 1.1.0 à la 1.1.1", "1.1.1", "1.1.0"),
        ("Ça marchait en 1.1.0, mais ne fonctionne plus en 1.1.1", "1.1.1", "1.1.0"),
        ("Version de PHP : 8.3.8", None, None),
        ("Actualizamos de la versión 1.1.0 a la 1.1.1", "1.1.1", "1.1.0"),
        ("En la 1.1.0 funcionaba bien, pero en la 1.1.1 no funciona", "1.1.1", "1.1.0"),
        ("Atualizamos da versão 1.1.0 para a 1.1.1", "1.1.1", "1.1.0"),
        ("Na 1.1.0 isso não acontecia. Estamos na 1.1.1.", "1.1.1", "1.1.0"),
        ("1.1.0から1.1.1にアップデートしたら保存できません", "1.1.1", "1.1.0"),
        ("1.1.0では正常でしたが、1.1.1では動作しません", "1.1.1", "1.1.0"),
        ("PHP 8.4.12、バージョン1.2を使っています", "1.2", None),
    ],
)
def test_versions_as_people_type_them(text, current, last_good):
    versions = read_versions(text)
    assert (versions.current, versions.last_good) == (current, last_good)


def test_the_products_name_settles_a_list_of_packages():
    text = "attrs==23.1.0\nnumpy==1.26.0\npandas==2.1.4\nrich==13.0.0"
    assert read_versions(text, ["pandas"]).candidates == ("2.1.4",)
    assert read_versions("Redis version 7.2 with leftpad 1.2.3", ["shop"], ["leftpad"]).current is None


def test_the_first_bad_version():
    for text in ("It started in 4.17", "Seit Version 4.17", "Depuis la 4.17", "Desde a 4.17", "4.17以降"):
        assert read_versions(f"{text}. We are on version 4.19").first_bad == "4.17"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("This used to work", True),
        ("It worked fine before the weekend", True),
        ("Broken since we upgraded", True),
        ("Upgraded from 4.17 to 4.18", True),
        ("It was fine in 4.17", True),
        ("Logistic regression in the report is wrong", False),
        ("After I update a customer's address it crashes", False),
        ("It has never worked before", False),
        ("It fails in 4.17 and in 4.18", False),
        ("We upgraded from 4.17 to 4.18 but it still fails", False),
    ],
)
def test_whether_it_used_to_work(text, expected):
    assert read_versions(text).used_to_work is expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [("Starting shop v4.18", True), ("version=4.18", True), ("Python 3.11", True), ("took 4.18 for 10.0.0.1", False)],
)
def test_lines_that_mention_a_version(line, expected):
    assert mentions_version(line) is expected


def test_versions_sort_as_they_are_released():
    versions = ["1.9", "1.10.dev1", "1.10a2", "1.10.0-beta.1", "1.10rc2", "1.10rc10", "1.10", "1.10.post1", "1.10.1"]
    assert sorted(set(versions), key=version_order) == versions
    assert version_order("2") == version_order("2.0.0")


@given(st.lists(st.sampled_from(["4.17", "v4.18.0", "from", "to", "works", "not", "\n", ".", "2.0rc1", "İ"])))
def test_the_last_good_version_is_always_the_earlier(words):
    versions = read_versions(" ".join(words))
    if versions.current and versions.last_good:
        assert version_order(versions.last_good) < version_order(versions.current)
