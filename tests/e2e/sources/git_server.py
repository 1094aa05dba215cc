"""Serves the git repositories in a folder over HTTP on loopback, and prints its port and each request.

A path's first part picks the manner: /open/, /old/ (protocol 0), /private/ (the login is ann and right-password),
/chatty/ (an error with words of its own) and /stuck/ (no answer).
"""

import base64
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

LOGIN = "Basic " + base64.b64encode(b"ann:right-password").decode()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        print(self.command, self.path, flush=True)
        _, manner, target = self.path.split("/", 2)
        if manner == "stuck":
            threading.Event().wait()
        elif manner == "chatty":
            self.answer(500, b"Content-Type: text/plain\r\n\r\ninternal-secret\n")
        elif manner == "private" and self.headers["Authorization"] != LOGIN:
            self.answer(401, b'WWW-Authenticate: Basic realm="tests"\r\n\r\n')
        else:
            self.answer(200, self.ask_git(target, "" if manner == "old" else self.headers.get("Git-Protocol", "")))

    def do_POST(self) -> None:
        self.do_GET()

    def ask_git(self, target: str, protocol: str) -> bytes:
        path, _, query = target.partition("?")
        environment = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": sys.argv[1],
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": protocol,
            "PATH_INFO": "/" + path,
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        backend = subprocess.run(["git", "http-backend"], env=environment, input=body, capture_output=True, check=False)
        return backend.stdout

    def answer(self, status: int, headers_and_body: bytes) -> None:
        self.wfile.write(b"HTTP/1.0 %d Status\r\n" % status + headers_and_body)


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print("port", server.server_port, flush=True)
server.serve_forever()
