"""Serves the repositories of a folder over HTTPS, pushes too, to whoever has the login. It logs each request."""

import base64
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3]))
from tests.kit.https import serve_forever

ADDRESS, PORT, CERTIFICATE, ROOT, LOGIN = sys.argv[1:]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_: object) -> None:
        print(self.command, self.path, flush=True)

    def run_backend(self, body: bytes) -> bytes:
        if self.headers["Authorization"] != "Basic " + base64.b64encode(LOGIN.encode()).decode():
            return b"Status: 401\r\n\r\n"
        path, _, query = self.path.partition("?")
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": ROOT,
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers["Git-Protocol"] or "",
            "REMOTE_USER": "test",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers["Content-Type"] or "",
        }
        return subprocess.run(
            ["git", "http-backend"], input=body, env=variables, capture_output=True, check=False
        ).stdout

    def do_GET(self) -> None:
        answer = self.run_backend(self.rfile.read(int(self.headers["Content-Length"] or 0)))
        head, _, body = answer.partition(b"\r\n\r\n")
        fields = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self.send_response(int(fields.pop("Status", "200")[:3]))
        for name, value in (fields | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self) -> None:
        self.do_GET()


serve_forever(ADDRESS, int(PORT), CERTIFICATE, Handler)
