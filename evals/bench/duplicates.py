"""Duplicate tickets: recall of search_tickets over SQLite, beside sublinear TF-IDF cosine."""

import argparse
import asyncio
import json
import tempfile
from pathlib import Path
from typing import Any

from agent.connect.servers import connect
from evals.bench._tfidf import cosine, vectors
from servers.common.settings import Settings
from servers.common.text.signature import signature
from servers.common.text.traces import parse_errors
from servers.zendesk.backends.sqlite.importer import import_tickets
from servers.zendesk.schema import SearchTickets, TicketHit

Row = dict[str, Any]
CUTS = (1, 5, 10)


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m evals bench duplicates", description=__doc__)
    parser.add_argument("cases", type=Path, help="JSON lines with id, created_at, title, body and duplicate_of")
    rows = [json.loads(line) for line in parser.parse_args(argv).cases.read_bytes().splitlines()]
    rows.sort(key=lambda row: row["created_at"])
    queries = [place for place, row in enumerate(rows) if row["duplicate_of"]]
    answers = [set(rows[place]["duplicate_of"]) for place in queries]
    with tempfile.TemporaryDirectory() as folder:
        hits = asyncio.run(_search(rows, queries, Path(folder)))

    print(f"{len(queries)} queries, each against the reports before it, of {len(rows)}")
    print(" " * 16 + "".join(f"@{cut}".rjust(7) for cut in CUTS))
    ours = [[str(hit.id) for hit in found] for found in hits]
    for name, rankings in (("search_tickets", ours), ("TF-IDF cosine", _baseline(rows, queries))):
        pairs = list(zip(rankings, answers, strict=True))
        recalls = (sum(not right.isdisjoint(ranking[:cut]) for ranking, right in pairs) / len(pairs) for cut in CUTS)
        print(f"{name:16}{''.join(f'{recall:7.2f}' for recall in recalls)}")
    strong = [
        str(found[0].id) in right for found, right in zip(hits, answers, strict=True) if found and found[0].strong
    ]
    print(f"The best match was strong for {len(strong)} queries, and was the labelled duplicate for {sum(strong)}.")
    return 0


async def _search(rows: list[Row], queries: list[int], folder: Path) -> list[list[TicketHit]]:
    """The database grows as the queries move through time, so that no query sees a later report."""
    export, database, imported, found = folder / "export.json", folder / "tickets.db", 0, []
    for place in queries:
        export.write_text(json.dumps([_as_ticket(row) for row in rows[imported:place]]), encoding="utf-8")
        import_tickets(export, database)
        imported, row = place, rows[place]
        body = row["body"] or ""
        like = "\n".join([*signature(parse_errors(body), []), body])[:6000]
        async with connect(Settings(env={"TRIAGE_TICKETS_DB": str(database)})) as servers:
            search = SearchTickets(query=row["title"], like=like, around=row["created_at"], limit=max(CUTS))
            found.append((await servers.call(search)).tickets)
    return found


def _as_ticket(row: Row) -> Row:
    return {"id": int(row["id"]), "subject": row["title"], "description": row["body"], "created_at": row["created_at"]}


def _baseline(rows: list[Row], queries: list[int]) -> list[list[str]]:
    texts = vectors([f"{row['title']} {row['body'] or ''}" for row in rows])
    ranked = (sorted(range(place), key=lambda other: -cosine(texts[place], texts[other])) for place in queries)
    return [[rows[place]["id"] for place in ranking[: max(CUTS)]] for ranking in ranked]
