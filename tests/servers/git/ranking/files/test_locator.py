import base64
import hashlib

import pytest

from servers.common.text.schema import Frame
from tests.fakes.git_repo import GitRepo

SHOP = {
    "shop/checkout.py": '''"""The checkout page."""
from shop.money import convert
from shop.stock import reserve_items


def checkout_order(order):
    """Charge for an order at checkout."""
    reserve_items(order)
    return convert(order.total, order.currency)
''',
    "shop/money.py": """RATES = {"USD": 1}


def convert(amount, code):
    def lookup():
        return RATES[code]

    return amount * lookup()
""",
    "shop/stock.py": """def count(item):
    return item.level


def reserve_items(order):
    for item in order.items:
        if count(item) < 1:
            raise ValueError(f"{item} has left the warehouse shelf")
""",
    "shop/sessions.py": "def send(request):\n    # This is slow, but it does work.\n    return request.connection\n",
    "shop/accounts/deletion.py": "def purge(user):\n    user.rows.clear()\n",
    "shop/mail.py": """def welcome(user):
    return "Welcome"


def password_reset_link(user):
    token = user.token
    return Link(token, expires_minutes=0)
""",
    "shop/limits.py": "import os\n\nMAX_UPLOAD_BYTES = 1000\n",
    "shop/calc.py": "def apply(a, b):\n    return a - b\n",
    "templates/receipt.html": "<h1>Your receipt</h1>\n<p>Thank you for shoping with the bakery</p>\n",
    "tests/test_mail.py": "def test_password_reset_link_expires():\n    assert password_reset_link(user).expires\n",
    "secrets.yml": "password reset link expires: true\n",
}
TRACE = """Traceback (most recent call last):
  File "/venv/lib/python3.12/site-packages/flask/app.py", line 902, in dispatch_request
    return view(**args)
  File "/srv/app/shop/checkout.py", line 9, in checkout_order
    return convert(order.total, order.currency)
  File "/srv/app/shop/money.py", line 8, in convert
    return amount * lookup()
  File "/srv/app/shop/money.py", line 6, in lookup
    return RATES[code]
KeyError: 'JPY'
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    repo = GitRepo(tmp_path_factory.mktemp("repos") / "shop")
    repo.commit("Open the shop", SHOP)
    repo.commit("Take loyalty points off the basket", {"shop/calc.py": ("a - b", "max(a - b, 0)")})
    return repo


def place(location):
    return location.path, location.function, location.line


@pytest.mark.parametrize(
    ("title", "report", "expected"),
    [
        ("Password reset link expires at once", "", ("shop/mail.py", "password_reset_link", 5)),
        ("Order refused", 'It says "Mug has left the warehouse shelf".', ("shop/stock.py", "reserve_items", 8)),
        ("Please raise MAX_UPLOAD_BYTES", "", ("shop/limits.py", None, 3)),
        ("Cannot delete my account", "", ("shop/accounts/deletion.py", "purge", 1)),
        ("Typo on the receipt", "It says shoping.", ("templates/receipt.html", None, 1)),
        ("Loyalty points are taken off the basket twice", "", ("shop/calc.py", "apply", 1)),
        ("Odd", "See https://git.example/acme/shop/blob/main/shop/stock.py#L2", ("shop/stock.py", "count", 2)),
    ],
)
async def test_words_lead_to_the_file_the_function_and_the_line(locate, shop, title, report, expected):
    first, *_ = await locate(shop, title=title, report=report)
    assert place(first) == expected
    assert first.reasons


async def test_the_innermost_frame_wins_over_the_page_that_the_customer_names(locate, shop):
    first, second, *_ = await locate(shop, title="Checkout fails for an order", report=TRACE)
    assert place(first) == ("shop/money.py", "convert.lookup", 6)
    assert first.reasons[0] == "innermost frame of the trace in this repository"
    assert first.confidence >= 0.5
    assert first.code.text.split("\n")[6 - first.code.start].strip() == "return RATES[code]"
    assert place(second) == ("shop/checkout.py", "checkout_order", 9)


async def test_frames_passed_apart_need_no_words(locate, shop):
    frames = [Frame(file="shop/money.py", line=6, function="lookup"), Frame(file="shop/checkout.py", line=9)]
    first, *_ = await locate(shop, title="It is broken", frames=frames)
    assert place(first) == ("shop/money.py", "convert.lookup", 6)
    assert first.confidence >= 0.7


async def test_the_original_cause_comes_before_the_error_that_wraps_it(locate, shop):
    wrapper = 'Traceback (most recent call last):\n  File "/srv/app/shop/mail.py", line 2, in welcome\nOSError: no\n'
    report = f"{TRACE}\nThe above exception was the direct cause of the following exception:\n\n{wrapper}"
    assert (await locate(shop, title="Crash", report=report))[0].path == "shop/money.py"


async def test_a_librarys_frames_do_not_point_at_our_file_of_that_name(locate, shop):
    report = """Traceback (most recent call last):
  File "/venv/lib/python3.12/site-packages/requests/sessions.py", line 3, in send
    return request.connection
TimeoutError: timed out"""
    assert "shop/sessions.py" not in [each.path for each in await locate(shop, title="Crash", report=report)]


@pytest.mark.parametrize("title", ["It does not work", "Nothing is working, please help!", "", "???"])
async def test_a_report_that_says_nothing_gets_no_location(locate, shop, title):
    assert await locate(shop, title=title, report="Still broken. Please fix this error asap.") == []


@pytest.mark.parametrize("title", ["So slow", "Which holidays does your office close on, and who takes my order?"])
async def test_one_stray_word_gives_no_confidence(locate, shop, title):
    found = await locate(shop, title=title)
    assert found
    assert found[0].confidence < 0.35


async def test_tests_and_withheld_files_are_never_listed(locate, shop):
    paths = {each.path for each in await locate(shop, title="password reset link expires", report="secrets.yml")}
    assert "shop/mail.py" in paths
    assert not paths & {"tests/test_mail.py", "secrets.yml"}


async def test_the_right_repository_comes_first(locate, shop, tmp_path):
    scanner = GitRepo(tmp_path / "scanner")
    scanner.commit("Scan", {"ean.go": "package a\n\nfunc CheckDigit(barcode string) byte {\n\treturn link\n}\n"})
    empty = GitRepo(tmp_path / "empty")
    empty.commit("Nothing yet", {"README.md": "barcode\n"})
    for title, repo in (("Wrong check digit for a barcode", "scanner"), ("Password reset link expires", "shop")):
        found = await locate(empty, shop, scanner, title=title)
        assert found[0].repo == repo
        assert found[0].confidence > 0.6
        assert sum(each.confidence for each in found) <= 1.01


async def test_of_two_repositories_with_a_frames_path_the_one_with_its_function_wins(locate, tmp_path):
    repos = [GitRepo(tmp_path / name) for name in ("web", "api")]
    for repo, name in zip(repos, ("render", "route"), strict=True):
        repo.commit("Start", {"src/index.js": f"function {name}() {{\n  return a.b;\n}}\n"})
    first, second = await locate(
        *repos, title="Crash", frames=[Frame(file="/app/src/index.js", line=2, function="route")]
    )
    assert (first.repo, second.repo) == ("api", "web")
    assert first.confidence > 0.8


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("Welcome", "Grüße").encode("latin-1"),
        lambda text: text.rstrip().encode(),
    ],
)
async def test_a_file_is_read_alike_however_it_was_saved(locate, tmp_path, encode):
    repo = GitRepo(tmp_path / "saved")
    repo.commit("Start", {"mail é.py": encode(SHOP["shop/mail.py"]), "blob.py": b"\0\xff" * 9, "empty.py": ""})
    first, *_ = await locate(repo, title="Link token expires in 0 minutes")
    assert place(first) == ("mail é.py", "password_reset_link", 7)
    assert first.code.text.split("\n")[-1] == "    return Link(token, expires_minutes=0)"


async def test_an_excerpt_shows_no_part_of_a_key_that_began_above_it(locate, tmp_path):
    lines = [base64.b64encode(hashlib.sha384(bytes([n])).digest()).decode() for n in range(50)]
    key = "\n".join(["-----BEGIN RSA PRIVATE" + " KEY-----", *lines, "-----END RSA PRIVATE" + " KEY-----"])
    repo = GitRepo(tmp_path / "keys")
    repo.commit("Start", {"sign.py": f'def sign():\n    key = """{key}"""\n    return webhook_signature(key)\n'})
    first, *_ = await locate(repo, title="webhook_signature is wrong")
    assert first.code.text.split("\n")[first.line - first.code.start] == "    return webhook_signature(key)"
    assert not any(line in first.code.text for line in lines)


@pytest.mark.parametrize("filler", ["a", "a.", "<!--", "`", " ", "\n", "1.", "a/", "A(", "\ud800é", 'File "a.py", '])
async def test_a_huge_odd_report_is_still_answered(locate, shop, filler):
    found = await locate(shop, title="Password reset link expires", report=filler * 50_000)
    assert found[0].path == "shop/mail.py"


async def test_a_migration_comes_after_running_code_unless_it_crashed(locate, tmp_path):
    repo = GitRepo(tmp_path / "shop")
    migration = "def fill_invoice_totals(invoices):\n    for invoice in invoices:\n        invoice.total = 0\n"
    running = "def show(invoice):\n    return invoice.total\n"
    repo.commit("Start", {"shop/migrations/0002_fill.py": migration, "shop/views.py": running})
    assert (await locate(repo, title="The invoice total is wrong"))[0].path == "shop/views.py"
    frames = [Frame(file="shop/migrations/0002_fill.py", line=3, function="fill_invoice_totals")]
    assert (await locate(repo, title="The upgrade stops", frames=frames))[0].path == "shop/migrations/0002_fill.py"
