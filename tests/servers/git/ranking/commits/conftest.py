import pytest

from tests.fakes.git_repo import GitRepo

FILES = {
    "shop/pricing.py": '''"""Prices."""


def apply_coupon(total, coupon):
    if coupon is None:
        return total
    percent = coupon.get("percent", 0)
    return total - total * percent / 100


def add_tax(total, region):
    rate = region.tax_rate
    return round(total * (1 + rate), 2)
''',
    "shop/export.py": """import csv


def export_orders(orders, stream):
    writer = csv.writer(stream)
    for order in orders:
        writer.writerow([order.number, order.total])
""",
    "shop/login.py": """def check_password(user, attempt):
    return user.digest == digest_of(attempt, user.salt)
""",
    "README.md": "A shop.\n",
}


@pytest.fixture
def shop(tmp_path):
    """v1.0.0 works. `shop.cause` breaks fixed-amount coupons, and is released as v1.1.0."""
    repo = GitRepo(tmp_path / "shop")
    repo.first = repo.commit("Start the shop", FILES, tag="v1.0.0")
    repo.commit("Export the date", {"shop/export.py": ("order.total]", "order.total, order.date]")})
    repo.cause = repo.commit("Simplify lookups", {"shop/pricing.py": ('.get("percent", 0)', '["percent"]')})
    repo.commit("Round tax to four places", {"shop/pricing.py": (", 2)", ", 4)")})
    repo.commit("Describe coupons at checkout", {"README.md": "A shop, with coupons at checkout.\n"}, tag="v1.1.0")
    return repo
