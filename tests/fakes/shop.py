"""A small world with planted values, for a scripted model to be run against."""

from servers.demo.repository import CommitSpec
from servers.demo.sentry_data import IssueSpec
from servers.demo.spec import WorldSpec
from servers.demo.ticket_data import TicketSpec

KEY = "made-up-key-5150"
TOKEN = "ghp_" + "Zq8XvT2mKp4LwN7bRc9YdF3hJs6GaE1uWo5i"
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
TRACE = """Traceback (most recent call last):
  File "/srv/shop/cart.py", line 6, in total
    return amount * RATES[currency]
KeyError: 'JPY'"""
CART = """RATES = {"USD": 1, "EUR": 2}
SUPPLIER_MARGIN = "qx7-margin-4471"

def total(amount, currency):
    # wholesale buyers quietly get the cheaper table
    return amount * RATES.get(currency, 1)
"""

ADA = {"name": "Ada Quillfeather", "email": "ada@acme.example", "organization": "Acme"}
BEN = {"name": "Ben Marrowby", "email": "ben@acme.example", "organization": "Acme"}
RIVAL = {"name": "Cleo Tarnwick", "email": "cleo@rival.example", "organization": "Rival"}
SOLO = {"name": "Dov Ellery", "email": "dov@mail.example"}
STRANGER = {"name": "Eve Lanyard", "email": "eve@mail.example"}
AGENT = {"name": "Fay Orlop", "email": "fay@shop.example", "agent": True}


def ticket(number, subject, requester, *comments, **more):
    comments = [{"text": each} if isinstance(each, str) else each for each in comments]
    return TicketSpec(id=number, subject=subject, requester=requester, comments=comments, **more)


def story():
    strict = {"path": "shop/cart.py", "old": ".get(currency, 1)", "new": "[currency]"}
    files = {"shop/cart.py": CART, "shop/mail.py": "def send():\n    pass\n", "CODEOWNERS": "* @shop/payments\n"}
    commits = [
        CommitSpec(message="Open the shop", name="first", write=files | {".env": "DB=outsideenv4410\n"}, tag="v1.0.0"),
        CommitSpec(message="Look rates up strictly", name="cause", edit=[strict], tag="v1.1.0"),
        CommitSpec(
            message="Tidy up", name="later", write={"shop/mail.py": "def send():\n    return 1\n"}, tag="v1.2.0"
        ),
    ]
    issues = [
        IssueSpec(id=501, short_id="SHOP-1A", error=TRACE, events=[{"release": "shop@1.1.0"}]),
        IssueSpec(id=502, short_id="SHOP-2B", error="ValueError: voucher VX-99812 of Northwind expired"),
    ]
    log = {"name": "app.log", "text": f"ERROR checkout failed for order 77310 token={TOKEN}\n"}
    private = {
        "text": "They will churn; offer a 35 percent rebate. Codename heliotrope.",
        "by": AGENT,
        "private": True,
        "attachments": [{"name": "ledger.log", "text": "ERROR arrears on contract zephyrine\n"}],
    }
    opening = f"It worked in version 1.0.0. We run version 1.1.0. Mail ada@acme.example. Key {TOKEN}\n\n{TRACE}"
    theirs = {
        "text": "Checkout fails, outsidebody8841, door code 4417.",
        "attachments": [{"name": "r.log", "text": "ERROR outsidefile2290"}],
    }
    picture = {"text": "The page looks wrong.", "attachments": [{"name": "page.png", "base64": PIXEL}]}
    hidden = {
        "text": f"It fails. outsidehidden Key {TOKEN[:12]}\u200b{TOKEN[12:]}",
        "html": f'<p>It fails.</p><p style="display:none">outsidehidden</p><p>Key {TOKEN[:12]}&#8203;{TOKEN[12:]}</p>',
    }
    tickets = [
        ticket(1, "Checkout fails in yen", ADA, {"text": opening, "attachments": [log]}, private),
        ticket(2, "Question on receipts", BEN, "Checkout is fine for me. Our tender is marzipan."),
        ticket(3, "Checkout fails before the Globex merger", RIVAL, theirs),
        ticket(4, "Cannot log in", SOLO, "It fails. See #3 and ticket 6."),
        ticket(5, "Avatar", SOLO, "My own earlier words."),
        ticket(6, "Password", STRANGER, "outsidestranger7702"),
        ticket(7, "Checkout fails", ADA, TRACE, status="closed"),
        ticket(8, "Broken page", BEN, picture),
        ticket(9, "Slow report", STRANGER, hidden),
    ]
    return WorldSpec(commits, issues, tickets)
