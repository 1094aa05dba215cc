"""What stands around a real registry in a test: its token service, and the host that it redirects downloads to.

usage: registry_services.py FOLDER

FOLDER holds key.pem, certificate.pem and the registry's storage. This writes its port to FOLDER/port, and a line for
each download to FOLDER/downloads. A line "error", "cut" or "corrupt" in FOLDER/faults spoils one download.
"""

import base64
import json
import ssl
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

FOLDER = Path(sys.argv[1])
LOGIN = "Basic " + base64.b64encode(b"ann:right-password").decode()
REFRESH_TOKEN = "right-token"


def encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def make_token(scopes: list[str], logged_in: bool) -> str:
    access = []
    for scope in scopes:
        kind, name, actions = scope.split(":")
        public = ["pull"] if name.startswith("public/") else []
        access.append({"type": kind, "name": name, "actions": actions.split(",") if logged_in else public})
    certificate = ssl.PEM_cert_to_DER_cert((FOLDER / "certificate.pem").read_text())
    header = {"typ": "JWT", "alg": "RS256", "x5c": [base64.b64encode(certificate).decode()]}
    claims = {"iss": "tests", "aud": "tests", "exp": int(time.time()) + 3600, "access": access}
    signed = ".".join(encode(json.dumps(part).encode()) for part in (header, claims))
    command = ["openssl", "dgst", "-sha256", "-sign", str(FOLDER / "key.pem")]
    return f"{signed}.{encode(subprocess.check_output(command, input=signed.encode()))}"


def next_fault() -> str:
    faults = FOLDER / "faults"
    first, _, rest = faults.read_text().partition("\n")
    faults.write_text(rest)
    return first


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        url = urlsplit(self.path)
        login = self.headers["Authorization"]
        if url.path != "/token":
            self.download(url.path)
        elif login in (None, LOGIN):
            token = make_token(parse_qs(url.query).get("scope", []), login == LOGIN)
            self.reply(200, json.dumps({"token": token}).encode())
        else:
            self.reply(401, b"wrong login: " + base64.b64decode(login.split()[1]))

    def do_HEAD(self) -> None:
        self.send_response(200)
        self.send_header("Content-Length", str((FOLDER / "storage" / self.path.lstrip("/")).stat().st_size))
        self.end_headers()

    def do_POST(self) -> None:
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        if form["refresh_token"] == [REFRESH_TOKEN]:
            self.reply(200, json.dumps({"access_token": make_token(form["scope"], True)}).encode())
        else:
            self.reply(400, b'{"error": "invalid_grant"}')

    def download(self, path: str) -> None:
        with (FOLDER / "downloads").open("a") as log:
            print("with a login" if self.headers["Authorization"] else "anonymous", file=log)
        body = (FOLDER / "storage" / path.lstrip("/")).read_bytes()
        fault = next_fault()
        if fault == "error":
            self.reply(503, b"")
        elif fault == "cut":
            self.reply(200, body, sent=len(body) // 2)
        else:
            self.reply(200, body[::-1] if fault == "corrupt" else body)

    def reply(self, status: int, body: bytes, sent: int | None = None) -> None:
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:sent])


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
(FOLDER / "port").write_text(f"{server.server_port}\n")
server.serve_forever()
