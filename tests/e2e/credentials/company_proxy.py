"""A proxy on 127.0.0.1:3128 that logs each CONNECT with its login, and joins it to one port on loopback."""

import base64
import select
import socket
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass

    def do_CONNECT(self) -> None:
        login = base64.b64decode(self.headers.get("Proxy-Authorization", "").removeprefix("Basic ")).decode()
        print(self.path, login, flush=True)
        with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as site:
            self.send_response(200)
            self.end_headers()
            other = {site: self.connection, self.connection: site}
            while True:
                ready = select.select(list(other), [], [])[0][0]
                if not (chunk := ready.recv(65536)):
                    return
                other[ready].sendall(chunk)


server = ThreadingHTTPServer(("127.0.0.1", 3128), Handler)
print("ready", flush=True)
server.serve_forever()
