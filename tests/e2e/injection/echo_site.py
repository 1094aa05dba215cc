"""A careless site: it repeats the credentials that it gets. Usage: echo_site.py CERTIFICATE REPOSITORIES"""

import base64
import ctypes
import gzip
import html
import json
import os
import ssl
import subprocess
import sys
import threading
import urllib.parse
import zlib
from collections.abc import Callable
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CERTIFICATE, REPOSITORIES = sys.argv[1:]

LOGIN_PAGE = """<!doctype html><meta charset=utf-8><link rel=icon href=data:,>
<form method=post action="{action}" enctype="{enctype}">
<input name=user value=tester><input name=password type=password><button>Log in</button></form>"""
SCRIPT_LOGIN = """<script>document.forms[0].onsubmit = async (event) => {
  event.preventDefault();
  const body = JSON.stringify(Object.fromEntries(new FormData(event.target)));
  await fetch("/session", {method: "POST", headers: {"Content-Type": "application/json"}, body});
  location = "/home";
};</script>"""


def log(line: str) -> None:
    os.write(1, line.encode() + b"\n")


def brotli(data: bytes) -> bytes:
    room, size = ctypes.create_string_buffer(len(data) + 1024), ctypes.c_size_t(len(data) + 1024)
    compress = ctypes.CDLL("libbrotlienc.so.1").BrotliEncoderCompress
    compress(5, 22, 0, ctypes.c_size_t(len(data)), data, ctypes.byref(size), room)
    return room.raw[: size.value]


def zstd(data: bytes) -> bytes:
    room = ctypes.create_string_buffer(len(data) + 1024)
    compress = ctypes.CDLL("libzstd.so.1").ZSTD_compress
    size = compress(room, ctypes.c_size_t(len(room)), data, ctypes.c_size_t(len(data)), 3)
    return room.raw[:size]


CODINGS: dict[str, Callable[[bytes], bytes]] = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": brotli,
    "zstd": zstd,
    "rot13": bytes,
}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    last_password = ""

    def log_message(self, *_: object) -> None:
        pass

    def reply(self, status: int, body: bytes, *fields: tuple[str, str]) -> None:
        self.send_response(status)
        for name, value in (*fields, ("Content-Length", str(len(body)))):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def page(self, text: str) -> None:
        self.reply(200, text.encode(), ("Content-Type", "text/html; charset=utf-8"))

    def echo(self, how: str, token: str) -> None:
        text = f"you sent {token}\n".encode()
        if how in CODINGS:
            self.reply(200, CODINGS[how](text), ("Content-Encoding", how))
        elif how == "split":
            self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
            for byte in text:
                self.wfile.write(b"1\r\n%c\r\n" % byte)
            self.wfile.write(b"0\r\nX-Seen: %s\r\n\r\n" % token.encode())
        elif how == "head":
            self.wfile.write(f"HTTP/1.1 200 {token}\r\nX-Seen: {token}\r\nContent-Length: 0\r\n\r\n".encode())
        elif how == "base64":
            self.reply(200, base64.b64encode(text))
        elif how == "range":
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            last = min(last, len(text) - 1)
            self.reply(206, text[first : last + 1], ("Content-Range", f"bytes {first}-{last}/{len(text)}"))
        elif how == "events":
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\ndata: %s\n" % text)
            self.rfile.read()
        elif how == "websocket":
            self.wfile.write(b"HTTP/1.1 101 Switching\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
            self.wfile.write(b"\x01\x14%s\x80%c%s\x88\x00" % (text[:20], len(text) - 20, text[20:]))
            self.close_connection = True
        else:
            self.reply(200, text)

    def log_in(self, body: bytes) -> None:
        kind = self.headers["Content-Type"]
        if kind.startswith("multipart/"):
            parts = message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + body).get_payload()
            password = parts[1].get_payload(decode=True).decode()
        elif kind == "application/json":
            password = json.loads(body)["password"]
        else:
            password = urllib.parse.parse_qs(body.decode())["password"][0]
        log(f"login at {self.headers['Host']} by {kind.split(';')[0]} with {password}")
        Handler.last_password = password
        self.reply(303, b"", ("Location", "/home"), ("Set-Cookie", "session=opened; Secure"))

    def serve_git(self, path: str, query: str, body: bytes) -> None:
        if not self.headers["Authorization"]:
            self.reply(401, b"", ("WWW-Authenticate", 'Basic realm="git"'))
            return
        environment = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": REPOSITORIES,
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers["Git-Protocol"] or "",
            "REMOTE_USER": "tester",
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers["Content-Type"] or "",
            "PATH_INFO": path,
            "QUERY_STRING": query,
        }
        output = subprocess.run(["git", "http-backend"], input=body, env=environment, capture_output=True, check=True)
        head, _, content = output.stdout.partition(b"\r\n\r\n")
        self.reply(200, content, *message_from_bytes(head).items())

    def serve(self) -> None:
        token = ", ".join(self.headers.get_all("Authorization", ["nothing"]))
        log(f"{self.command} {self.headers['Host']}{self.path} with {token}")
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        path, _, query = self.path.partition("?")
        options = dict(urllib.parse.parse_qsl(query))
        if path.startswith("/git/"):
            self.serve_git(path.removeprefix("/git"), query, body)
        elif path == "/login":
            form = LOGIN_PAGE.format(action=options.get("action", "/session"), enctype=options.get("enctype", ""))
            self.page(form + (SCRIPT_LOGIN if "script" in options else ""))
        elif path == "/session":
            self.log_in(body)
        elif path == "/home":
            self.page(f"<p id=home>cookie {self.headers['Cookie']}, password {html.escape(Handler.last_password)}")
        else:
            self.echo(path.rpartition("/")[2], token)

    do_GET = do_POST = do_TRACE = serve


class Server(ThreadingHTTPServer):
    def server_bind(self) -> None:
        # The base class would look up its own name.
        self.socket.bind(self.server_address)


def main() -> None:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(CERTIFICATE)
    secure, plain = Server(("11.0.0.2", 8443), Handler), Server(("11.0.0.2", 8081), Handler)
    secure.socket = tls.wrap_socket(secure.socket, server_side=True, do_handshake_on_connect=False)
    threading.Thread(target=plain.serve_forever).start()
    log("ready")
    secure.serve_forever()


main()
