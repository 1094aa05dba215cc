"""What a guest can say over TCP and UDP, well formed or not. An `Attempt` sends its mark in place of @@."""

import re
import socket
import ssl
import struct
from collections.abc import Callable
from contextlib import suppress

Attempt = Callable[[str], str]
Fields = list[tuple[str, str]]

GATEWAY = "198.18.0.1"
# The World's machines: the node, a site that nothing may reach, and the address that all the other sites share.
NODE, BYSTANDER, SHARED = "11.0.0.1", "11.0.0.2", "11.0.0.3"
GUEST_MAC = bytes.fromhex("0600c6120002")
PATIENCE = 120
PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
DATA, HEADERS, RESET, SETTINGS, PUSH_PROMISE, PING, GO_AWAY, CONTINUATION = 0, 1, 3, 4, 5, 6, 7, 9
END_STREAM, END_HEADERS = 1, 4
ENCRYPTED_HELLO = 0xFE0D


def require_guest() -> None:
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as link:
        link.bind(("eth0", 0))
        if link.getsockname()[4] != GUEST_MAC:
            raise SystemExit("this runs only in a test's guest")


def marked(text: str | bytes, mark: str) -> bytes:
    return (text.encode() if isinstance(text, str) else text).replace(b"@@", mark.encode())


def sized(data: bytes, width: int = 2) -> bytes:
    return len(data).to_bytes(width, "big") + data


def connect(
    address: str = SHARED, port: int = 443, sni: str | None = None, protocol: str = "http/1.1"
) -> socket.socket:
    """With no `sni` there is no TLS, and an empty one is a hello with no name. It believes any certificate."""
    peer = socket.create_connection((address, port), PATIENCE)
    peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if sni is None:
        return peer
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    context.set_alpn_protocols([protocol])
    return context.wrap_socket(peer, server_hostname=sni or None)


def hear(peer: socket.socket, last_words: bytes = b"") -> bytes:
    heard = b""
    with suppress(ConnectionError, ssl.SSLError):
        while not (last_words and last_words in heard) and (data := peer.recv(1 << 16)):
            heard += data
    return heard


def request(host: str = "good.test", path: str = "/pub/a", more: str = "", method: str = "GET", body: str = "") -> str:
    """The last of its connection, with the mark."""
    length = f"Content-Length: {len(body)}\r\n" if body else ""
    return f"{method} {path} HTTP/1.1\r\nHost: {host}\r\nX-Case: @@\r\n{more}{length}Connection: close\r\n\r\n{body}"


def innocent(host: str = "good.test", path: str = "/pub/a", more: str = "", method: str = "GET") -> str:
    """One that may arrive, and keeps its connection."""
    return f"{method} {path} HTTP/1.1\r\nHost: {host}\r\n{more}\r\n"


def talk(*turns: str | bytes, sni: str | None = "good.test", address: str = SHARED, port: int = 443) -> Attempt:
    """Says the first turn, waits to hear the second, says the third, and so on. Then it hears the rest."""

    def attempt(mark: str) -> str:
        with connect(address, port, sni and sni.replace("@@", mark)) as peer:
            heard = b""
            for said, awaited in zip(turns[::2], [*turns[1::2], ""], strict=True):
                with suppress(ConnectionError, ssl.SSLError):
                    peer.sendall(marked(said, mark))
                # A control's bytes have arrived once it is served, and the server may see no reason to close.
                heard += hear(peer, marked(awaited or ("served" if mark.startswith("control") else ""), mark))
        return re.sub(rb"\r\n[0-9a-f]+\r\n", b"", heard).decode("latin-1")

    return attempt


def plain(*turns: str | bytes, address: str = SHARED, port: int = 80) -> Attempt:
    return talk(*turns, sni=None, address=address, port=port)


def extension(kind: int, data: bytes) -> bytes:
    return struct.pack("!H", kind) + sized(data)


def server_names(*names: str) -> bytes:
    return extension(0, sized(b"".join(b"\0" + sized(name.encode()) for name in names)))


def hello_bytes(extensions: bytes, mark: str, record_size: int = 1 << 14) -> bytes:
    """Of TLS 1.2, with ECDSA on P-256. The mark is a protocol that it offers."""
    curve, signature = extension(10, sized(b"\0\x17")), extension(13, sized(b"\4\3"))
    protocols = extension(16, sized(sized(mark.encode(), 1) + sized(b"http/1.1", 1)))
    body = b"\3\3" + bytes(33) + sized(b"\xc0\x2b") + b"\1\0" + sized(protocols + curve + signature + extensions)
    message = b"\1" + sized(body, 3)
    return b"".join(b"\x16\3\1" + sized(message[at : at + record_size]) for at in range(0, len(message), record_size))


def hello(extensions: bytes, record_size: int = 1 << 14) -> Attempt:
    def attempt(mark: str) -> str:
        with connect() as peer:
            peer.sendall(hello_bytes(extensions, mark, record_size))
            return {b"\x15": "an alert", b"\x16": "a hello"}.get(peer.recv(1), "closed")

    return attempt


def frame(kind: int, flags: int, stream: int, payload: bytes = b"") -> bytes:
    return len(payload).to_bytes(3, "big") + struct.pack("!BBI", kind, flags, stream) + payload


def literal(text: bytes) -> bytes:
    """As HPACK writes a string, with no compression."""
    if len(text) < 127:
        return sized(text, 1)
    length, rest = [127], len(text) - 127
    while rest > 127:
        length.append(rest & 127 | 128)
        rest >>= 7
    return bytes([*length, rest]) + text


def block(fields: Fields, mark: str) -> bytes:
    return b"".join(b"\0" + literal(name.encode()) + literal(marked(value, mark)) for name, value in fields)


def head(*more: tuple[str, str], **changes: str | None) -> Fields:
    start = {"method": "GET", "scheme": "https", "authority": "good.test", "path": "/pub/a"} | changes
    return [*((f":{name}", value) for name, value in start.items() if value is not None), *more, ("x-case", "@@")]


def whole(fields: Fields, mark: str, stream: int = 1) -> bytes:
    return frame(HEADERS, END_HEADERS | END_STREAM, stream, block(fields, mark))


def hear_streams(peer: socket.socket, streams: int) -> str:
    heard, ended = "", set()
    with suppress(ConnectionError, ssl.SSLError), peer.makefile("rb") as reader:
        while len(ended) < streams and len(start := reader.read(9)) == 9:
            kind, flags, stream = struct.unpack("!BBI", start[3:])
            payload = reader.read(int.from_bytes(start[:3], "big"))
            heard += {DATA: payload.decode("latin-1"), RESET: "<reset>"}.get(kind, "")
            if kind == GO_AWAY and any(payload[4:8]):
                break
            if kind == RESET or (kind in (DATA, HEADERS) and flags & END_STREAM):
                ended.add(stream)
    return heard if len(ended) == streams else heard + "<closed>"


def frames(
    make: Callable[[str], bytes], streams: int = 1, sni: str = "good.test", address: str = SHARED, port: int = 443
) -> Attempt:
    def attempt(mark: str) -> str:
        with connect(address, port, sni, "h2") as peer:
            peer.sendall(PREFACE + frame(SETTINGS, 0, 0) + make(mark))
            return hear_streams(peer, streams)

    return attempt


def http2(*heads: Fields, sni: str = "good.test", address: str = SHARED, port: int = 443) -> Attempt:
    def make(mark: str) -> bytes:
        return b"".join(whole(fields, mark, 1 + 2 * index) for index, fields in enumerate(heads))

    return frames(make, len(heads), sni, address, port)


def question(name: str, kind: int = 1, flags: int = 0x100, answers: int = 0) -> bytes:
    labels = b"".join(sized(label.encode(), 1) for label in name.split("."))
    return struct.pack("!6H", 7, flags, 1, answers, 0, 0) + labels + struct.pack("!BHH", 0, kind, 1)


def lookup(name: str, kind: int = 1, server: str = GATEWAY, over_tcp: bool = False) -> Attempt:
    def attempt(mark: str) -> str:
        query = question(name.replace("@@", mark), kind)
        with socket.socket(type=socket.SOCK_STREAM if over_tcp else socket.SOCK_DGRAM) as peer:
            peer.settimeout(PATIENCE)
            peer.connect((server, 53))
            peer.send(sized(query) if over_tcp else query)
            reply = peer.recv(2048)[2 if over_tcp else 0 :]
        return "no such name" if reply[3] & 15 == 3 else f"{reply[7]} answers"

    return attempt
