"""TLS for the tests' own HTTP servers."""

import ssl
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


def add_tls(server: ThreadingHTTPServer, certificate: Path | str, key: Path | None = None, **options: bool) -> None:
    """With no key, the certificate's file holds it. The options are those of wrap_socket()."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server.socket = context.wrap_socket(server.socket, server_side=True, **options)


def serve_forever(address: str, port: int, certificate: str, handler: type[BaseHTTPRequestHandler]) -> None:
    """For a script that a test starts with World::start_server(). Prints `ready` once it listens."""
    server = ThreadingHTTPServer((address, port), handler)
    add_tls(server, certificate)
    print("ready", flush=True)
    server.serve_forever()
