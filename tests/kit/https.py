"""The serving of a script that a test starts with World::start_server()."""

import ssl
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def serve_forever(address: str, port: int, certificate: str, handler: type[BaseHTTPRequestHandler]) -> None:
    """Prints `ready` once it listens. The certificate's file holds its key too."""
    server = ThreadingHTTPServer((address, port), handler)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    print("ready", flush=True)
    server.serve_forever()
