"""Serves an ASGI app on a free loopback port, in a thread, so that subprocesses can reach it too."""

import socket
import threading
from contextlib import contextmanager

import uvicorn


@contextmanager
def serve(app):
    """Yield the app's base URL. The socket listens before this returns, so nothing has to poll."""
    with socket.create_server(("127.0.0.1", 0), backlog=256) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        config = uvicorn.Config(app, log_config=None, lifespan="off", ws="none", timeout_graceful_shutdown=0.1)
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join(10)
