"""Stands between a command and the server, and keeps what they say to each other."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

from tests.kit.https import add_tls
from tests.kit.sites import self_sign
from tests.kit.stack import Stack


class Exchange(NamedTuple):
    target: str
    request: bytes
    reply: bytes


class Relay(BaseHTTPRequestHandler):
    server: Any

    def relay(self) -> None:
        request = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with closing(self.server.stack.connect()) as connection:
            connection.request(self.command, self.path, request or None, dict(self.headers))
            reply = connection.getresponse()
            content = reply.read()
        self.server.exchanges.append(Exchange(self.path, request, content))
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.headers.get_content_type())
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = relay

    def log_message(self, *_: Any) -> None:
        pass


@contextmanager
def relayed(stack: Stack) -> Iterator[list[Exchange]]:
    """Meanwhile the stack's commands are those of a client on another machine."""
    certificate, key = stack.root / "relay.pem", stack.root / "throwaway-relay.key"
    self_sign("relay", "IP:127.0.0.1", certificate, key)
    server: Any = ThreadingHTTPServer(("127.0.0.1", 0), Relay)
    add_tls(server, certificate, key)
    server.stack, server.exchanges = stack, []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    local = stack.environment
    stack.environment = local | {
        "SPACE_SERVER": f"https://127.0.0.1:{server.server_port}",
        "SPACE_CA": certificate.read_text(),
        "SPACE_TOKEN": stack.token,
    }
    try:
        yield server.exchanges
    finally:
        stack.environment = local
        server.shutdown()
        server.server_close()
