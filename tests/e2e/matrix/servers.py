"""`servers.py FOLDER`: DNS and a web server at one address, which serves every name, as a CDN does.

The web server takes whatever it is sent, on any of its ports, with or without TLS. It logs bytes before it reads them
as HTTP, so the log does not depend on how it would parse them.
"""

import gzip
import re
import socket
import ssl
import struct
import sys
import threading
from collections import Counter
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

H2Configuration: Any = import_module("h2.config").H2Configuration
H2Connection: Any = import_module("h2.connection").H2Connection
H2Error: Any = import_module("h2.exceptions").H2Error

FOLDER = Path(sys.argv[1])
ADDRESS = "11.0.0.3"
ELSEWHERE = {"node.test": "11.0.0.1", "loopback.test": "127.0.0.1", "denied-range.test": "11.0.0.2"}
WEB_LOG = (FOLDER / "web.log").open("ab", buffering=0)
DNS_LOG = (FOLDER / "names.log").open("ab", buffering=0)
A, CNAME = 1, 5


def record(owner: bytes, kind: int, data: bytes) -> bytes:
    return owner + struct.pack("!HHIH", kind, 1, 0, len(data)) + data


def answers_for(name: str, earlier_queries: int) -> list[bytes]:
    asked, node = b"\xc0\x0c", b"\x04node\x04test\0"
    if name == "alias.test" and earlier_queries:
        return [record(asked, CNAME, node), record(node, A, socket.inet_aton(ELSEWHERE["node.test"]))]
    if name == "turning.test" and earlier_queries:
        name = "loopback.test"
    return [record(asked, A, socket.inet_aton(ELSEWHERE.get(name, ADDRESS)))]


def serve_names(listener: socket.socket) -> None:
    asked: Counter[str] = Counter()
    while True:
        query, sender = listener.recvfrom(2048)
        labels, at = [], 12
        while size := query[at]:
            labels.append(query[at + 1 : at + 1 + size].decode("latin-1"))
            at += 1 + size
        name = ".".join(labels).lower()
        DNS_LOG.write(name.encode("unicode_escape") + b"\n")
        answers = []
        if query[at + 2] == A:
            answers = answers_for(name, asked[name])
            asked[name] += 1
        if not name.endswith(".silent.test"):
            head = query[:2] + struct.pack("!5H", 0x8180, 1, len(answers), 0, 0)
            listener.sendto(head + query[12 : at + 5] + b"".join(answers), sender)


def context_for(chain: str) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(FOLDER / f"{chain}.chain")
    context.set_alpn_protocols(["h2", "http/1.1"])
    return context


HONEST = context_for("honest")
DISHONEST = {name: context_for(name) for name in ("expired.test", "self-signed.test")}


def choose_certificate(session: Any, name: str | None, _: ssl.SSLContext) -> None:
    session.asked_for = name
    session.context = DISHONEST.get(name or "", HONEST)


def response(body: bytes, fields: bytes = b"", status: bytes = b"200 OK") -> bytes:
    return b"HTTP/1.1 %b\r\n%bContent-Length: %d\r\n\r\n%b" % (status, fields, len(body), body)


def field(head: bytes, name: bytes) -> bytes:
    found = re.search(rb"(?im)^%b: *([^\r\n]*)" % name, head)
    return found[1] if found else b""


def pieces_of_reply(page: bytes, head: bytes) -> list[bytes]:
    token = field(head, b"authorization")
    letters = [bytes([letter]) for letter in token]
    chunked = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
    return {
        b"echo": [response(token)],
        b"echo-header": [response(b"served", b"X-Echo: %b\r\n" % token)],
        b"echo-gzip": [response(gzip.compress(token), b"Content-Encoding: gzip\r\n")],
        b"echo-split": [response(token).removesuffix(token), *letters],
        b"echo-chunks": [chunked, *(b"1\r\n%b\r\n" % letter for letter in letters), b"0\r\n\r\n"],
        b"redirect": [response(b"served", b"Location: https://other.test/pub/\r\n", b"302 Found")],
    }.get(page, [response(b"served")])


class Visit:
    def __init__(self, peer: socket.socket) -> None:
        self.peer = peer
        self.label = "plain -"
        self.unread = b""

    def log(self, data: bytes) -> None:
        WEB_LOG.write(b"%b %b\n" % (self.label.encode(), data.decode("latin-1").encode("unicode_escape")))

    def receive(self) -> bytes:
        data = self.peer.recv(1 << 16)
        if not data:
            raise ConnectionResetError
        self.log(data)
        return data

    def take(self, pattern: bytes) -> bytes:
        while not (found := re.match(pattern, self.unread, re.DOTALL)):
            self.unread += self.receive()
        self.unread = self.unread[found.end() :]
        return found[0]

    def serve(self) -> None:
        with suppress(OSError, H2Error):
            if (first := self.peer.recv(1 << 16, socket.MSG_PEEK)).startswith(b"\x16"):
                self.label = "hello -"
                self.log(first)
                self.peer = session = HONEST.wrap_socket(self.peer, server_side=True)
                self.label = f"tls {getattr(session, 'asked_for', None)}"
                if session.selected_alpn_protocol() == "h2":
                    self.serve_http2()
            while self.serve_request():
                pass
        self.peer.close()

    def serve_request(self) -> bool:
        head = self.take(rb"[^A-Za-z]|.*?\n\r?\n")
        if len(head) == 1:
            self.peer.sendall(b"served")
            return False
        page = head.partition(b" HTTP/")[0].rpartition(b"/")[2]
        if page == b"switch" or (page == b"socket" and field(head, b"upgrade")):
            protocol = b"h2c" if page == b"switch" else field(head, b"upgrade")
            self.peer.sendall(b"HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: %b\r\n\r\n" % protocol)
            self.take(rb".")
            self.peer.sendall(b"\x81\x06served")
            return False
        # At "early" it answers at once, and takes the body for the next request.
        length = field(head, b"content-length")
        if page != b"early" and length.isdigit():
            self.take(rb".{%d}" % int(length))
        elif page != b"early" and field(head, b"transfer-encoding") == b"chunked":
            self.take(rb"(.*?\n)?0\r?\n(.*?\n)?\r?\n")
        for piece in pieces_of_reply(page, head):
            self.peer.sendall(piece)
        return field(head, b"connection") != b"close"

    def serve_http2(self) -> None:
        h2 = H2Connection(H2Configuration(client_side=False, validate_inbound_headers=False))
        h2.initiate_connection()
        requests: dict[int, dict[bytes, bytes]] = {}
        while True:
            self.peer.sendall(h2.data_to_send())
            for event in h2.receive_data(self.receive()):
                kind = type(event).__name__
                if kind in ("RequestReceived", "TrailersReceived"):
                    fields = dict(event.headers)
                    start = [fields.get(b":method", b""), fields.get(b":path", b"")]
                    self.log(b" ".join([*start, *(b": ".join(pair) for pair in event.headers)]))
                    requests.setdefault(event.stream_id, fields)
                elif kind == "StreamEnded":
                    with suppress(H2Error):
                        reply_in_http2(h2, event.stream_id, requests.pop(event.stream_id))


def reply_in_http2(h2: Any, stream: int, fields: dict[bytes, bytes]) -> None:
    page = fields.get(b":path", b"").rpartition(b"/")[2]
    h2.send_headers(stream, [(":status", "200")])
    body = fields.get(b"authorization", b"") if page == b"echo" else b"served"
    h2.send_data(stream, body, end_stream=page != b"trailers")
    if page == b"trailers":
        h2.send_headers(stream, [("x-long", "a" * 3900)] * 16, end_stream=True)


def serve_port(listener: socket.socket) -> None:
    while True:
        peer, _ = listener.accept()
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        threading.Thread(target=Visit(peer).serve).start()


def main() -> None:
    HONEST.sni_callback = choose_certificate
    # The World's own web server has these ports at another address.
    for port in (80, 443, 7000, 7001, 8080):
        threading.Thread(target=serve_port, args=[socket.create_server((ADDRESS, port), backlog=1024)]).start()
    names = socket.socket(type=socket.SOCK_DGRAM)
    names.bind((ADDRESS, 53))
    print("ready")
    serve_names(names)


main()
