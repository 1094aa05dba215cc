"""`flood.py NAME FLAG` runs the flood of that name. It makes the file FLAG at its height, and ends when that is gone.

A flood yields after each burst. The first burst is enough to meet the gateway's limit.
"""

import random
import resource
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

import speech as s

Bursts = Iterator[None]
MORE_THAN_ALLOWED = 600


def rest() -> Bursts:
    while True:
        yield
        time.sleep(0.1)


def hold(port: int, make: Callable[[int], bytes], how_many: int = MORE_THAN_ALLOWED) -> Bursts:
    """Opens connections, says as much as each takes at once, and reads nothing."""
    held = []
    for index in range(how_many):
        with suppress(OSError):
            held.append(peer := s.connect(port=port))
            peer.setblocking(False)
            peer.send(make(index))
    yield from rest()


def connections() -> Bursts:
    for _ in hold(80, lambda _: b""):
        for _ in range(500):
            with suppress(OSError):
                s.connect(port=80).close()
        yield


def resets() -> Bursts:
    cancel = (8).to_bytes(4, "big")
    burst = b"".join(s.whole(s.head(), "", n) + s.frame(s.RESET, 0, n, cancel) for n in range(1, 6000, 2))
    while True:
        for _ in range(10):
            with suppress(OSError), s.connect(sni="good.test", protocol="h2") as peer:
                peer.sendall(s.PREFACE + s.frame(s.SETTINGS, 0, 0) + burst)
                s.hear(peer)
        yield


def fresh_names() -> Bursts:
    """Names that are refused, since those too get a certificate, and cost no connection to a server."""
    for index in count():
        s.hello(s.server_names(f"name{index}.test"))("flood")
        if index >= MORE_THAN_ALLOWED:
            yield


def garbage() -> Bursts:
    dice = random.Random(1)
    # Each opening leads the noise into another parser.
    openings = [
        (80, None, b""),
        (53, None, b"\0\x40"),
        (443, None, s.hello_bytes(s.server_names("good.test"), "flood")),
        (80, None, s.innocent(more="Transfer-Encoding: chunked\r\n", method="POST").encode()),
        (443, "http/1.1", s.innocent().encode()),
        (443, "h2", s.PREFACE + s.frame(s.SETTINGS, 0, 0) + s.whole(s.head(), "")),
    ]
    while True:
        for port, protocol, opening in openings * 30:
            with suppress(OSError), s.connect(s.SHARED, port, protocol and "good.test", protocol or "") as peer:
                peer.sendall(opening[: dice.randint(0, 2 * len(opening))] + dice.randbytes(dice.randint(1, 5000)))
        yield


def stalled_heads() -> Bursts:
    return hold(80, lambda _: b"GET / HTTP/1.1\r\nHost: good.test\r\n" + b"a: b\r\n" * 10000)


def stalled_hellos() -> Bursts:
    padding = s.extension(21, bytes(60000))
    return hold(443, lambda _: s.hello_bytes(s.server_names("good.test") + padding, "flood")[:-1])


def stalled_lookups() -> Bursts:
    """The DNS server never answers for these names, and each head is kept meanwhile."""
    fields = f"a:{'b' * 61}\r\n" * 990
    return hold(80, lambda index: s.innocent(f"{index}.silent.test", more=fields).encode(), 500)


def hold_streams(fields: bytes, flags: int, how_many: int) -> Bursts:
    """Opens all the streams that each connection may have, with windows that let no response through."""
    no_window = s.frame(s.SETTINGS, 0, 0, b"\0\4" + bytes(4))
    streams = b"".join(s.frame(s.HEADERS, s.END_HEADERS | flags, n, fields) for n in range(1, 200, 2))
    held = []
    for _ in range(how_many):
        with suppress(OSError):
            held.append(peer := s.connect(sni="good.test", protocol="h2"))
            peer.sendall(s.PREFACE + no_window + streams + s.frame(s.PING, 0, 0, b"all sent"))
            s.hear(peer, b"all sent")
    yield from rest()


def stalled_forms() -> Bursts:
    """HPACK repeats one header, so that a few bytes make a large head, which waits for its body."""
    start = s.head(("content-type", "application/json"), method="POST", path="/session")
    repeated = b"\x40" + s.literal(b"a") + s.literal(b"b" * 3900) + b"\xbe" * 15
    return hold_streams(s.block(start, "") + repeated, 0, 30)


def unread_trailers() -> Bursts:
    return hold_streams(s.block(s.head(path="/trailers"), ""), s.END_STREAM, 30)


def unread_replies() -> Bursts:
    return hold(53, lambda _: s.sized(s.question("good.test")) * 20000, 20)


def queries() -> Bursts:
    with socket.socket(type=socket.SOCK_DGRAM) as peer:
        for index in count(1):
            peer.sendto(s.question(f"{index}.silent.test" if index % 2 else f"{index}.test"), (s.GATEWAY, 53))
            if index % 20000 == 0:
                yield


def main(name: str, flag: Path) -> None:
    s.require_guest()
    resource.setrlimit(resource.RLIMIT_NOFILE, (2048, 2048))
    bursts = globals()[name]()
    next(bursts)
    flag.touch()
    while flag.exists():
        next(bursts)
    print("finished")


main(sys.argv[1], Path(sys.argv[2]))
