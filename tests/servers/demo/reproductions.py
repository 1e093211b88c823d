"""Makes the demo's product fail, at the release that each recorded trace is from.

After editing history.yaml, record the traces again with `python -m tests.servers.demo.reproductions`.
"""

import base64
import json
import re
import subprocess
import sys
import tempfile
import zipfile
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from servers.demo.cache import demo_world
from servers.demo.world import DATA


@dataclass
class Reproduction:
    tag: str
    command: list[str]
    stdin: str = ""
    folder: str = "."
    deployed_at: str = "/opt/tallywick/app"

    def run(self, repository, scratch):
        """What it wrote to standard error, as if the checkout were where customers have it."""
        archive = subprocess.check_output(["git", "archive", "--format=zip", self.tag], cwd=repository)
        zipfile.ZipFile(BytesIO(archive)).extractall(scratch)
        root = (scratch / self.folder).resolve()
        ran = subprocess.run(self.command, cwd=root, input=self.stdin, capture_output=True, text=True)
        output = ran.stderr.replace(root.as_uri(), self.deployed_at).replace(str(root), self.deployed_at)
        return re.sub(r"(?m)^(job \w+ failed|exit status \d+)\n", "", output)


def job(tag, kind, **args):
    return Reproduction(tag, [sys.executable, "-m", "tallywick.worker"], json.dumps({"kind": kind, "args": args}))


def invoice(currency, **more):
    lines = [{"unit_price": 48000, "quantity": 1}]
    return {"number": "INV-1", "customer": "A", "currency": currency, "status": "open", "lines": lines, **more}


DASHBOARD = """
import { renderDashboard } from "./src/dashboard.js";
Error.stackTraceLimit = 3;
try { renderDashboard({ months: ["2026-08"], revenue: {} }); } catch (error) { console.error(error.stack); }
"""
NO_POSTCODE = {"street": "1 Harbour Road", "city": "Hong Kong", "postcode": None, "country": "HK"}
ONE_DAY = {"period_start": "2026-11-09", "period_end": "2026-11-09", "price": 0}

REPRODUCTIONS = {
    "export-jpy": job("v4.18.0", "export_invoices", invoices=[invoice("JPY")]),
    "export-krw": job("v4.18.0", "export_invoices", invoices=[invoice("KRW")]),
    "proration": job("v4.16.0", "change_plan", subscription=ONE_DAY, new_price=4900, on="2026-11-09"),
    "renewal": job("v4.17.0", "renew_subscription", subscription={"period_end": "2026-10-31", "interval": "monthly"}),
    "import": job("v4.17.0", "import_customers", upload=base64.b64encode("name\nMüller".encode("cp1252")).decode()),
    "postcode": job("v4.18.1", "render_invoice", invoice=invoice("USD", address=NO_POSTCODE)),
    "webhook-retry": job("v4.18.0", "retry_webhooks", deliveries=[{"failed_at": "2026-11-19T08:00Z", "attempts": 1}]),
    "webhook-plan": job("v4.18.0", "subscription_webhook", subscription={"id": 7}),
    "vat": job("v4.18.0", "check_vat_number", number="NL000099998B57"),
    "dashboard": Reproduction(
        "v4.18.0", ["node", "--input-type=module"], DASHBOARD, "web", "https://app.tallywick.example/static"
    ),
    "meter": Reproduction("v4.18.1", ["go", "run", ".", "cus_1"], "cus_2 api_calls 5", "meter", "/build/meter"),
}

if __name__ == "__main__":
    for name, reproduction in REPRODUCTIONS.items():
        with tempfile.TemporaryDirectory() as scratch:
            trace = reproduction.run(demo_world(Path(scratch, "cache")).repository, Path(scratch, "checkout"))
        (DATA / "traces" / f"{name}.txt").write_text(trace)
