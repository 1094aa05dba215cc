"""Upstreams on loopback for a stack's guests: plain HTTP on port 8080, and secure.test on 8443.

Each answers `known` to a request that has the secret, and else `unknown`.
"""

import http.server
import threading
from pathlib import Path
from typing import Any

from tests.kit.https import add_tls
from tests.kit.stack import Stack, run

SECRET = "throwaway-credential"


class Site(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"known\n" if self.headers["Authorization"] == f"Bearer {SECRET}" else b"unknown\n")

    def log_message(self, *_: Any) -> None:
        pass


class Server(http.server.ThreadingHTTPServer):
    def handle_error(self, *_: Any) -> None:
        """A gateway has been killed."""


def self_sign(name: str, alternative: str, certificate: Path, key: Path) -> None:
    subject = ["-subj", f"/CN={name}", "-addext", f"subjectAltName={alternative}", "-days", "36500"]
    run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, "-keyout", key, "-out", certificate)


def make_certificate(stack: Stack) -> None:
    """It is site.pem in the fleet's folder, for a rule's `ca`."""
    self_sign("secure.test", "DNS:secure.test", stack.fleet / "site.pem", stack.root / "throwaway-site.key")


def serve(stack: Stack) -> None:
    plain, secure = Server(("127.0.0.1", 8080), Site), Server(("127.0.0.1", 8443), Site)
    add_tls(secure, stack.fleet / "site.pem", stack.root / "throwaway-site.key", do_handshake_on_connect=False)
    for server in (plain, secure):
        threading.Thread(target=server.serve_forever, daemon=True).start()
