import asyncio
import os
import sqlite3
import zlib
from contextlib import closing

import pytest

from servers.common.deadline import deadline
from servers.git.ranking.files.locator import Locator
from servers.git.ranking.index import loader as index
from servers.git.ranking.index.keys import hash_key, term_keys
from servers.git.ranking.index.store import FORMAT, IndexStore
from servers.git.ranking.weight_files import shipped_weights
from tests.fakes.git_repo import GitRepo

TITLE = "Refund total is wrong"


@pytest.fixture
def repo(tmp_path):
    repo = GitRepo(tmp_path / "shop")
    repo.commit("Start", {"old/refund.py": "def refund_total():\n    return 1\n", "mail.py": "def send():\n    1\n"})
    repo.commit("Move\n\nTo its own package.", {"old/refund.py": None, "new/refund.py": "def refund_total():\n  2\n"})
    return repo


@pytest.fixture
def parsed(monkeypatch):
    contents, build = [], index.source_record
    monkeypatch.setattr(index, "source_record", lambda text, suffix: contents.append(text) or build(text, suffix))
    return contents


async def test_another_revision_or_clone_costs_only_what_changed(locate, repo, parsed, tmp_path):
    await locate(repo, title=TITLE)
    assert len(parsed) == 2
    repo.commit("Send twice", {"mail.py": ("1", "2")})
    await locate(repo.clone(tmp_path / "copy"), title=TITLE)
    assert parsed[2:] == [b"def send():\n    2\n"]


@pytest.mark.parametrize("damage", ["garbage", "cut short", "flipped values", "no table"])
async def test_a_damaged_index_gives_the_same_answer_and_is_rebuilt(locate, repo, parsed, tmp_path, damage):
    expected = await locate(repo, title=TITLE)
    (path,) = (tmp_path / "cache").rglob("*.sqlite")
    if damage in ("garbage", "cut short"):
        path.write_bytes(b"x" * 9999 if damage == "garbage" else path.read_bytes()[:20_000])
    else:
        with closing(sqlite3.connect(path)) as db, db:
            db.execute("DROP TABLE entries" if damage == "no table" else "UPDATE entries SET value = x'0102'")
    assert await locate(repo, title=TITLE) == expected
    parsed.clear()
    assert await locate(repo, title=TITLE) == expected
    assert not parsed


async def test_a_cache_that_cannot_be_written_only_costs_time(locate, repo, tmp_path):
    (tmp_path / "cache").write_text("a file is in the way")
    assert (await locate(repo, title=TITLE))[0].path == "new/refund.py"


async def test_several_builders_can_share_a_new_index(locate, repo):
    answers = await asyncio.gather(*(locate(repo, title=TITLE) for _ in range(4)))
    assert answers[0][0].path == "new/refund.py"
    assert all(answer == answers[0] for answer in answers)


async def test_a_cancelled_build_stops_and_keeps_what_it_did(locate, repo, parsed, monkeypatch):
    monkeypatch.setattr(index, "STEP_BYTES", 1)
    steps = index._steps

    def cancel_before_the_last_is_parsed(files):
        yield from steps(files)
        raise asyncio.CancelledError

    with monkeypatch.context() as patch, pytest.raises(asyncio.CancelledError):
        patch.setattr(index, "_steps", cancel_before_the_last_is_parsed)
        await locate(repo, title=TITLE)
    assert len(parsed) == 1
    assert (await locate(repo, title=TITLE))[0].path == "new/refund.py"
    assert len(parsed) == 2


async def test_the_user_is_told_of_a_long_build(locate, repo, monkeypatch):
    monkeypatch.setattr(index, "MOST_FILES_UNANNOUNCED", 1)
    messages = []

    async def tell_client(seconds, total, message):
        messages.append(message)

    async with deadline(60, tell_client):
        await locate(repo, title=TITLE)
        await locate(repo, title=TITLE)
    assert list(filter(None, messages)) == ["Waiting for 2 files of shop to be indexed. Later tickets are quicker."]


@pytest.mark.parametrize("word", ["max_count", "maxCount", "MAX_COUNT(", "_maxCount_", "maxcount"])
def test_every_spelling_of_an_identifier_starts_with_the_same_term(word):
    assert term_keys(word)[0] == hash_key("maxcount")


def test_the_store_drops_its_oldest_values_to_stay_within_its_size(tmp_path):
    with closing(IndexStore(tmp_path, max_bytes=500_000)) as store:
        for number in range(100):
            store.put({str(number): os.urandom(30_000)})
        assert set(store.get(["0", "99"])) == {"99"}
    assert store.path.stat().st_size < 600_000


async def test_the_log_follows_a_move_and_is_read_again_when_a_clone_is_deepened(opened, repo, tmp_path):
    clone = GitRepo(repo.clone(tmp_path / "shallow", "--depth=1"))
    with closing(Locator(tmp_path / "cache", shipped_weights())) as locator:
        log = await locator.log(*await opened(clone))
        assert (len(log), log[0].files) == (1, ())
        clone.git("fetch", "--unshallow")
        log = await locator.log(*await opened(clone))
    assert log[0].message == "Move\n\nTo its own package."
    assert (log[0].parents, log[1].author, log.position(log[1].sha)) == ((log[1].sha,), "Ada Example", 1)
    assert set(log.changes(["new/refund.py"])[0].tolist()) == {0, 1}
    assert log.messages.find(term_keys("packages")).rows.tolist() == [0]


def test_stored_terms_keep_their_meaning_while_the_format_keeps_its_number():
    """If this fails, indexes on disk no longer match reports: raise FORMAT, and then change both numbers here."""
    sample = "parseHTTPDates(max_count) retried the failing queries of 12 PDFs Größen 請求書"
    assert (FORMAT, zlib.crc32(term_keys(sample).astype("<u4").tobytes())) == (5, 2295712585)
