import asyncio
import json
from contextlib import AsyncExitStack, suppress

import httpx2

from servers.common import connections
from servers.hosting import audit

TOKEN = "reader-token-of-some-length"
TOKENS = {"TRIAGE_SERVER_TOKENS": f"ci:read:{TOKEN}"}


async def open_to(server, stack, sent=b""):
    url = httpx2.URL(server.url)
    reader, writer = await asyncio.open_connection(url.host, url.port)
    stack.callback(writer.close)
    writer.write(sent)
    return reader


async def closed(reader):
    with suppress(ConnectionResetError):
        await asyncio.wait_for(reader.read(), 60)
    return True


async def test_a_connection_that_shows_no_token_in_time_is_closed(hosted, skip_time):
    stalled_body = b"POST /mcp HTTP/1.1\r\nhost: localhost\r\ncontent-length: 99\r\n\r\n{"
    async with hosted(TOKENS) as server, AsyncExitStack() as stack:
        strangers = [await open_to(server, stack, sent) for sent in (b"", b"POST /mcp HTT", stalled_body)]
        before = await server.post(TOKEN)
        skip_time(connections.UNAUTHENTICATED_SECONDS)
        assert all([await closed(reader) for reader in strangers])
        assert before.extensions["network_stream"].get_extra_info("is_readable") is False  # still open


async def test_many_silent_connections_push_out_the_oldest_and_keep_no_caller_out(hosted, monkeypatch):
    monkeypatch.setattr(connections, "MOST_UNAUTHENTICATED", 5)
    monkeypatch.setattr(connections, "UNAUTHENTICATED_SECONDS", 3600)
    async with hosted(TOKENS) as server, AsyncExitStack() as stack:
        strangers = [await open_to(server, stack) for _ in range(20)]
        assert (await server.post(TOKEN)).status_code == 200
        assert all([await closed(reader) for reader in strangers[:16]])
        assert not any(reader.at_eof() for reader in strangers[16:])


async def test_requests_with_no_token_add_little_to_the_audit_log(hosted, monkeypatch):
    monkeypatch.setattr(audit, "ANONYMOUS_LINES", 4)
    large = {f"key{row}": ["\U0001f600" * 300] * 10 for row in range(10)}
    async with hosted(TOKENS) as server:
        assert {(await server.post(None, arguments=large)).status_code for _ in range(10)} == {401}
        await server.post(TOKEN)
    lines = [json.loads(line) for line in server.audit_file.read_text().splitlines()]
    assert [(line["caller"], line.get("left_out")) for line in lines] == [*[(None, None)] * 4, ("ci", None), (None, 6)]
    assert server.audit_file.stat().st_size < 2000
