import pytest

from servers.git.schema import FindCommits
from tests.fakes.git_repo import git_server

REPORT = """We run 1.1.0. Checkout crashes when a customer enters a fixed-amount coupon.
Traceback (most recent call last):
  File "/srv/shop/pricing.py", line 7, in apply_coupon
    percent = coupon["percent"]
KeyError: 'percent'
"""
SUBJECT = "Fix KeyError at checkout for fixed-amount coupons"
FIX = {
    "shop/pricing.py": (
        '    percent = coupon["percent"]\n',
        '    if "amount" in coupon:\n        return total - coupon["amount"]\n    percent = coupon["percent"]\n',
    )
}


async def culprits(shop, report=REPORT, title="Checkout crashes with a fixed-amount coupon", **more):
    async with git_server(shop) as server:
        return await server.call(FindCommits(title=title, report=report, **more))


def release(shop, tag):
    return shop.commit(f"Release {tag}", {"VERSION": tag}, tag=tag)


async def test_the_fix_and_the_first_stable_release_that_holds_it(shop):
    release(shop, "v1.2.0")
    fix = shop.commit(SUBJECT, FIX)
    for tag in ("v1.10.0-rc.1", "sdk-v0.1.0", "v1.10.0", "v1.11.0"):
        release(shop, tag)
    found = await culprits(shop)
    assert (found.fixed_by.sha, found.fixed_by.release) == (fix, "v1.10.0")
    assert found.possible_fixes[0].sha == fix
    assert found.suspects[0].sha == shop.cause


@pytest.mark.parametrize("subject", ["Handle coupons without a percent", "fix(pricing): fixed-amount coupons"])
async def test_a_fix_in_other_words_is_found(shop, subject):
    fix = shop.commit(subject, FIX)
    assert (await culprits(shop)).fixed_by.sha == fix


async def test_a_release_made_while_the_server_runs_is_seen(shop):
    call = FindCommits(title="Checkout crashes with a fixed-amount coupon", report=REPORT)
    async with git_server(shop) as server:
        before = await server.call(call)
        shop.commit(SUBJECT, FIX)
        unreleased = await server.call(call)
        shop.git("tag", "v1.2.0rc1")
        candidate = await server.call(call)
        shop.git("tag", "v1.2.0")
        shop.git("gc", "--quiet")
        released = await server.call(call)
    assert before.fixed_by is None
    assert [each.fixed_by.release for each in (unreleased, candidate, released)] == [None, "v1.2.0rc1", "v1.2.0"]


@pytest.mark.parametrize(
    ("subject", "files"),
    [
        ("Fix tax rounding", {"shop/pricing.py": (", 4)", ", 3)")}),
        ("Fix crash in export", {"shop/export.py": ("order.date", "str(order.date)")}),
        (
            "Refactor apply_coupon",
            {"shop/pricing.py": ("total - total * percent / 100", "total * (1 - percent / 100)")},
        ),
        ("Log each coupon", {"shop/pricing.py": ("    percent =", "    log.info(coupon)\n    percent =")}),
        ("Fix rounding of discounts", {"shop/pricing.py": ("total * percent / 100", "round(total * percent / 100)")}),
        (
            "Fix typo in coupon comment",
            {"shop/pricing.py": ("    percent =", "    # Coupon at checkout\n    percent =")},
        ),
        ("Note that checkout crashes with a fixed-amount coupon", {"README.md": "Known: KeyError for coupons.\n"}),
        ("Test checkout crash with a fixed-amount coupon", {"tests/test_coupon.py": "apply_coupon(1, {})\n"}),
    ],
)
async def test_a_commit_that_only_resembles_a_fix_is_not_claimed(shop, subject, files):
    shop.commit(subject, files, tag="v1.2.0")
    assert (await culprits(shop)).fixed_by is None


@pytest.mark.parametrize("squashed", [False, True])
async def test_a_fix_that_the_customer_has_by_backport_is_not_claimed(shop, squashed):
    fix = shop.commit(SUBJECT, FIX, tag="v1.2.0")
    shop.git("switch", "-c", "stable", "v1.1.0")
    if squashed:
        shop.commit("Patches for March", FIX | {"VERSION": "1.1.1"}, tag="v1.1.1")
    else:
        shop.step("cherry-pick", "-x", fix, tag="v1.1.1")
    shop.git("switch", "main")
    found = await culprits(shop, REPORT.replace("1.1.0", "1.1.1"))
    assert found.fixed_by is None
    assert "v1.1.1 already has that change" in found.notes[0]


async def test_a_release_on_the_customers_own_branch_is_preferred(shop):
    fix = shop.commit(SUBJECT, FIX, tag="v1.2.0")
    shop.git("switch", "-c", "stable", "v1.1.0")
    release(shop, "v1.1.1")
    shop.step("cherry-pick", fix, tag="v1.1.2")
    shop.git("switch", "main")
    found = await culprits(shop, REPORT.replace("1.1.0", "1.1.1"))
    assert (found.fixed_by.sha, found.fixed_by.release) == (fix, "v1.1.2")
    assert "backported to v1.1.2" in found.fixed_by.reasons


HELPER = "def amount_of(coupon):\n    amount = coupon.amount\n    check_currency(amount)\n    return amount\n"


def backport_then_rename(shop, subject, *, merged):
    """v1.1.1 has a copy of the fix, but the file that it added has another name there. Main ships it in v2.0.0."""
    files = FIX | {"shop/amounts.py": HELPER}
    shop.commit(SUBJECT, files)
    shop.git("switch", "-c", "stable", "v1.1.0")
    shop.commit(subject, files)
    shop.commit("Reorganise", {"shop/amounts.py": None, "shop/money.py": HELPER}, tag="v1.1.1")
    shop.git("switch", "main")
    if merged:
        shop.step("merge", "--strategy=ours", "stable", "-m", "Merge stable")
    release(shop, "v2.0.0")


@pytest.mark.parametrize("merged", [False, True])
@pytest.mark.parametrize("subject", [SUBJECT, "Patches"])
async def test_a_backport_counts_though_it_was_changed_or_its_branch_was_merged(shop, subject, merged):
    backport_then_rename(shop, subject, merged=merged)
    assert (await culprits(shop)).possible_fixes[0].release == "v1.1.1"
    has_it = await culprits(shop, REPORT.replace("1.1.0", "1.1.1"))
    assert (has_it.fixed_by, has_it.possible_fixes) == (None, [])


async def test_a_backport_that_was_reverted_does_not_count(shop):
    shop.commit(SUBJECT, FIX, tag="v2.0.0")
    shop.git("switch", "-c", "stable", "v1.1.0")
    shop.step("revert", "--no-edit", shop.commit("Patches", FIX))
    shop.commit("Reword", {"shop/pricing.py": ("is None", "in (None, '')")}, tag="v1.1.1")
    shop.git("switch", "main")
    assert (await culprits(shop)).fixed_by.release == "v2.0.0"


@pytest.mark.parametrize("by_hand", [False, True])
async def test_a_reverted_fix_is_not_claimed_and_neither_is_its_revert(shop, by_hand):
    fix = shop.commit(SUBJECT, FIX, tag="v1.2.0")
    if by_hand:
        shop.commit("Fix checkout: drop fixed-amount coupons", {"shop/pricing.py": FIX["shop/pricing.py"][::-1]})
    else:
        shop.step("revert", "--no-edit", fix)
    shop.commit("Round tax less", {"shop/pricing.py": (", 4)", ", 3)")})
    found = await culprits(shop)
    assert found.fixed_by is None
    assert fix not in [each.sha for each in found.possible_fixes]
    assert "reverted" in found.notes[0]


async def test_a_fix_that_was_put_back_is_claimed_for_a_release_that_holds_it(shop):
    fix = shop.commit(SUBJECT, FIX)
    revert = shop.step("revert", "--no-edit", fix, tag="v1.2.0")
    again = shop.step("revert", "--no-edit", revert, tag="v1.3.0")
    found = await culprits(shop)
    assert found.fixed_by.sha in (fix, again)
    assert found.fixed_by.release == "v1.3.0"


async def test_reverting_the_cause_is_a_fix(shop):
    revert = shop.step("revert", "--no-edit", shop.cause, tag="v1.2.0")
    assert (await culprits(shop)).fixed_by.sha == revert


async def test_a_pull_requests_title_speaks_for_its_commit(shop):
    shop.git("switch", "-c", "work")
    fix = shop.commit("More", FIX)
    shop.git("switch", "main")
    shop.step("merge", "--no-ff", "work", "-m", f"Merge pull request #7 from work\n\n{SUBJECT}")
    assert (await culprits(shop)).fixed_by.sha == fix


@pytest.mark.parametrize(
    ("line", "claimed"),
    [("Fixes SHOP-1A", True), ("Closes ZD-1042", True), ("Fixes #1042", False), ("Fixes SHOP-1AB", False)],
)
async def test_a_commit_that_cites_the_ticket_or_its_sentry_issue(shop, line, claimed):
    shop.commit(f"Salt twice\n\n{line}", {"shop/login.py": ("user.salt", "user.salt * 2")})
    assert bool((await culprits(shop, references=["1042", "SHOP-1A"])).fixed_by) == claimed


async def test_a_version_with_no_tag_is_said(shop):
    found = await culprits(shop, REPORT.replace("We run 1.1.0", "Version: 1.7.0"))
    assert "No tag of shop matches 1.7.0" in found.notes[0]


LENIENT = {"shop/pricing.py": ('coupon["percent"]', 'coupon.get("percent", 0)')}
BARE_TRACE = {"report": REPORT.partition("\n")[2], "title": "We cannot sell", "revs": ["v1.1.0"]}


async def test_a_change_to_the_failing_line_that_calls_itself_a_fix_is_one(shop):
    sha = shop.commit("Fix #88", LENIENT, tag="v1.2.0")
    assert (await culprits(shop, **BARE_TRACE)).fixed_by.sha == sha


async def test_any_other_change_to_the_failing_line_is_only_a_lead(shop):
    sha = shop.commit("Be lenient", LENIENT, tag="v1.2.0")
    found = await culprits(shop, **BARE_TRACE)
    assert found.fixed_by is None
    assert [(each.sha, each.release) for each in found.possible_fixes] == [(sha, "v1.2.0")]


async def test_an_untagged_revision_is_sent_to_the_release_of_the_package_that_was_fixed(shop):
    theirs = shop.commit("Add a plugin", {"mail-plugin/send.py": "def send(to):\n    return to.address\n"})
    fix = {"mail-plugin/send.py": ("to.address", "to and to.address")}
    shop.commit("Fix AttributeError in send when the recipient has no address", fix, tag="v9.0.0-sdk")
    release(shop, "v2.5.1-mail")
    trace = 'File "/srv/mail-plugin/send.py", line 2, in send\nAttributeError: no attribute address'
    found = await culprits(shop, f"Traceback (most recent call last):\n  {trace}", "Send fails", revs=[theirs])
    assert found.fixed_by.release == "v2.5.1-mail"


PLAIN = "We run 1.1.0. When a customer enters a coupon for a fixed amount, checkout shows an error page."


async def test_unrelated_commits_are_not_listed(shop):
    shop.commit("Salt twice", {"shop/login.py": ("user.salt", "user.salt * 2")}, tag="v1.2.0")
    assert (await culprits(shop, PLAIN)).possible_fixes == []


async def test_the_changelog_speaks_for_a_commit_that_has_only_a_number(shop):
    fix = shop.commit("Fix #88", {"shop/pricing.py": ("if coupon is None", "if not usable(coupon)")})
    shop.commit("Fix #89", {"shop/pricing.py": ("total * percent", "total * min(percent, 100)")})
    notes = "- No negative totals (#89)\n- Checkout no longer crashes on a coupon\n  for a fixed amount (#88)\n"
    shop.commit("Release", {"CHANGELOG.md": notes}, tag="v1.2.0")
    found = await culprits(shop, PLAIN)
    assert (found.fixed_by.sha, found.fixed_by.release) == (fix, "v1.2.0")


@pytest.mark.parametrize("report", [PLAIN, REPORT])
async def test_a_longer_history_keeps_the_answer(shop, report):
    fix = shop.commit(SUBJECT, FIX, tag="v1.2.0")
    for number in range(30):
        shop.commit(f"Fix checkout coupon banner {number}", {f"shop/banner{number}.py": f"coupon = {number}\n"})
    assert (await culprits(shop, report)).fixed_by.sha == fix


@pytest.mark.parametrize(
    ("branch", "tag", "found_in"),
    [("hotfix", "v1.1.1", "v1.1.1"), ("release/1.1", None, "release/1.1"), ("1.1.x", None, "1.1.x")],
)
async def test_a_fix_that_only_a_tag_or_a_release_branch_has(shop, branch, tag, found_in):
    shop.git("switch", "-c", branch)
    fix = shop.commit(SUBJECT, FIX, tag=tag)
    shop.git("switch", "main")
    found = (await culprits(shop)).fixed_by
    assert (found.sha, found.release) == (fix, tag)
    assert f"it is in {found_in}, and not in HEAD" in found.reasons


@pytest.mark.parametrize(("branch", "tag"), [("work", None), ("release/1.0", None), ("old", "v1.0.1")])
async def test_unmerged_work_and_older_release_lines_are_not_searched(shop, branch, tag):
    shop.git("switch", "-c", branch)
    shop.commit(SUBJECT, FIX, tag=tag)
    shop.git("switch", "main")
    assert (await culprits(shop)).possible_fixes == []


async def test_with_no_version_the_fix_is_looked_for_after_the_tickets_date(shop):
    fix = shop.commit(SUBJECT, FIX)
    found = await culprits(shop, PLAIN.removeprefix("We run 1.1.0. "), opened="2024-01-06T18:00:00Z")
    assert found.fixed_by.sha == fix
    assert fix not in [each.sha for each in found.suspects]
