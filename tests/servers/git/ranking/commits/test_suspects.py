import pytest

from servers.git.schema import FindCommits, LocateFault
from tests.fakes.git_repo import GitRepo, git_server

TRACE = """Checkout crashes when a customer enters a fixed-amount coupon.
Traceback (most recent call last):
  File "/srv/shop/pricing.py", line 7, in apply_coupon
    percent = coupon["percent"]
KeyError: 'percent'
"""


async def culprits(*repos, report=TRACE, title="Checkout crashes with a coupon", **more):
    async with git_server(*repos) as server:
        return await server.call(FindCommits(title=title, report=report, **more))


def shas(found):
    return [suspect.sha for suspect in found.suspects]


async def test_the_commit_that_wrote_the_failing_line_comes_first(shop):
    found = await culprits(shop)
    first = found.suspects[0]
    assert (first.sha, first.release, first.date) == (shop.cause, "v1.1.0", "2024-01-04")
    assert first.confidence >= 0.5
    assert first.reasons[0] == "last changed line 7 of apply_coupon"
    assert sum(suspect.confidence for suspect in found.suspects) <= 1.05
    assert "Describe coupons at checkout" not in [suspect.subject for suspect in found.suspects]


async def test_an_edit_near_the_failing_line_comes_before_the_author_of_the_whole_file(shop):
    edit = shop.commit("Read it from the profile", {"shop/pricing.py": ("region.tax_rate", "region.profile.rate")})
    shop.commit("Round tax as before", {"shop/login.py": ("user.salt", "user.pepper")})
    trace = 'File "/srv/shop/pricing.py", line 13, in add_tax\n    return round(total * (1 + rate), 4)\nTypeError'
    found = shas(await culprits(shop, title="TypeError when adding tax", report=trace))
    assert edit in found[:2] and shop.first not in found[:2]


async def test_a_commit_that_the_customer_lacks_is_never_a_suspect(shop):
    later = shop.commit("Rework coupons at checkout", {"shop/pricing.py": ('coupon["percent"]', 'coupon["pct"]')})
    found = await culprits(shop, report=f"{TRACE}Caused by {later}, I think.", revs=["v1.1.0"])
    assert shas(found)[0] == shop.cause
    assert later not in shas(found)


async def test_a_commit_made_after_the_ticket_is_never_a_suspect_whatever_the_revision(shop):
    later = shop.commit("Rework coupons at checkout", {"shop/pricing.py": ('coupon["percent"]', 'coupon["pct"]')})
    found = await culprits(shop, revs=["main"], opened="2024-01-06T18:00:00Z")
    assert shop.cause in shas(found)
    assert later not in shas(found)


@pytest.mark.parametrize("subject", ["Reformat everything", "Friday afternoon"])
async def test_formatting_is_looked_through_though_nobody_listed_it(shop, subject):
    formatting = shop.commit(subject, {"shop/pricing.py": ('coupon["percent"]', "coupon[ 'percent' ]")})
    found = await culprits(shop)
    assert shas(found)[0] == shop.cause
    assert formatting not in shas(found)


async def test_a_commit_listed_only_at_head_is_ignored_at_the_customers_revision(shop):
    renaming = shop.commit("Use longer names", {"shop/pricing.py": ("percent = c", "percent_off = c")}, tag="v1.2.0")
    shop.commit("Ignore it", {".git-blame-ignore-revs": f"\ufeff# names\r\n{renaming} # all\r\n{'f' * 40}\r\njunk\r\n"})
    found = await culprits(shop, revs=["v1.2.0"])
    assert shas(found)[0] == shop.cause
    assert renaming not in shas(found)


async def test_a_change_of_indentation_in_python_is_not_formatting(shop):
    shop.commit("Flush each row", {"shop/export.py": ("order.date])\n", "order.date])\n    return stream\n")})
    indented = shop.commit("Touch up", {"shop/export.py": ("    return stream", "        return stream")})
    found = await culprits(shop, title="Only the first order is exported", report="export_orders writes one row")
    assert indented in shas(found)[:2]


async def test_a_rename_is_looked_through(shop):
    text = (shop.path / "shop/pricing.py").read_text()
    moved = shop.commit("Reorganise", {"shop/pricing.py": None, "shop/billing/amounts.py": text})
    found = await culprits(shop, report=TRACE.replace("pricing.py", "billing/amounts.py"))
    assert shas(found)[0] == shop.cause
    assert moved not in shas(found)


async def test_nothing_from_before_the_last_good_version_is_named(shop):
    found = await culprits(shop, report=f"We upgraded from 1.0 to 1.1.\n{TRACE}")
    assert found.last_good == "v1.0.0"
    assert (found.suspects[0].sha, found.suspects[0].in_window) == (shop.cause, True)
    assert shop.first not in shas(found)


async def test_sentrys_first_release_outweighs_a_newer_change(shop):
    shop.commit("Cap the coupon at checkout", {"shop/pricing.py": ("total * percent", "total * min(percent, 90)")})
    found = await culprits(shop, report="KeyError in apply_coupon", first_bad="shop@1.1.0")
    assert (found.suspects[0].sha, found.suspects[0].in_window) == (shop.cause, True)
    assert not any(suspect.in_window for suspect in found.suspects if suspect.release is None)


async def test_a_new_feature_that_never_worked_is_no_regression(shop):
    code = "def redeem_voucher(voucher):\n    return voucher.balance - voucher.reserved\n"
    added = shop.commit("Add vouchers", {"shop/vouchers.py": code}, tag="v1.2.0")
    found = await culprits(shop, title="Voucher balance is wrong", report="redeem_voucher", first_bad="1.2.0")
    assert (found.suspects[0].sha, found.suspects[0].in_window) == (added, False)


async def test_a_commit_that_the_reporter_bisected_to_comes_first(shop):
    named = shop.git("rev-parse", "HEAD~3")
    found = await culprits(shop, report=f"Coupons are odd. I bisected it to {named[:8]}.")
    assert shas(found)[0] == named


async def test_a_shallow_clone_says_so_and_is_deepened_without_a_restart(shop, tmp_path):
    clone = GitRepo(shop.clone(tmp_path / "ci", "--depth=2"))
    call = FindCommits(title="Checkout crashes with a coupon", report=TRACE)
    async with git_server(clone) as server:
        shallow = await server.call(call)
        clone.git("fetch", "--unshallow", "--tags")
        deep = await server.call(call)
    assert not shallow.suspects
    assert "git fetch --unshallow" in shallow.notes[0]
    assert (shas(deep)[0], deep.notes) == (shop.cause, [])


async def test_a_partial_clone_says_what_it_lacks(shop, tmp_path):
    shop.git("config", "uploadpack.allowFilter", "true")
    found = await culprits(shop.clone(tmp_path / "ci", "--filter=blob:none"))
    assert "partial clone" in found.notes[0]


async def test_a_lost_file_costs_only_the_commit_that_had_it(shop):
    shop.commit("Add a video", {"demo.mp4": "frames\n" * 50})
    lost = shop.git("rev-parse", "HEAD:demo.mp4")
    shop.commit("Drop it", {"demo.mp4": None, "shop/pricing.py": ("is None", "in (None, '', 'no coupon was entered')")})
    (shop.path / ".git/objects" / lost[:2] / lost[2:]).unlink()
    assert shas(await culprits(shop))[0] == shop.cause


async def test_a_mirror_that_left_out_a_large_file_is_still_searched(shop, tmp_path):
    shop.commit("Add a video", {"demo.mp4": "frames\n" * 5000})
    shop.git("config", "uploadpack.allowFilter", "true")
    mirror = shop.clone(tmp_path / "mirror", "--bare", "--filter=blob:limit=10k")
    (mirror / "config").unlink()
    assert shas(await culprits(mirror))[0] == shop.cause


async def test_the_repository_that_holds_the_fault_is_the_one_searched(shop, tmp_path):
    web = GitRepo(tmp_path / "web")
    web.commit("Draw the menu", {"menu.js": "function drawMenu(items) {\n  return items.join();\n}\n"})
    found = await culprits(web, shop)
    assert (found.suspects[0].repo, found.suspects[0].sha) == ("shop", shop.cause)


@pytest.mark.parametrize(
    ("title", "report"),
    [("Coupons are broken", "My coupon does not work."), ("Export is slow", "It takes minutes since last week.")],
)
async def test_in_a_small_repository_a_vague_report_has_no_likely_suspect(shop, title, report):
    found = await culprits(shop, title=title, report=report)
    assert 0 < found.suspects[0].confidence < 0.4


async def test_a_report_that_matches_nothing_blames_nobody(shop):
    found = await culprits(shop, title="Zebra quagga", report="okapi")
    assert all(suspect.confidence < 0.2 for suspect in found.suspects)


@pytest.mark.parametrize(("versions", "is_bounded"), [("", True), ("We upgraded from 1.1 to 1.2.", False)])
async def test_with_no_trace_or_window_a_suspect_is_no_likelier_than_its_files(shop, versions, is_bounded):
    label = "def print_label(parcel):\n    return parcel.address\n"
    shop.commit("Tidy", {f"shop/{name}.py": label for name in ("post", "courier", "freight")})
    shop.git("tag", "--force", "v1.1.0")
    edit = {"shop/post.py": ("parcel.address", "parcel.address or blank")}
    sha = shop.commit("Print a blank parcel label", edit, tag="v1.2.0")
    ticket = {"title": "The parcel label prints blank", "report": f"Its address is missing. {versions}"}
    async with git_server(shop) as server:
        located = await server.call(LocateFault(**ticket))
        suspect, *_ = (await server.call(FindCommits(**ticket))).suspects
    [location] = [each for each in located.locations if each.path == "shop/post.py"]
    assert suspect.sha == sha
    assert (suspect.confidence <= location.confidence) == is_bounded
