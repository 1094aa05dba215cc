"""The egress matrix. matrix.cpp has the policies that are named here, and judges each case.

Under "strict", good.test allows GET below /pub/ with a credential, and second.test GET and POST there with none.
"""

import os
import socket
from collections.abc import Iterator
from typing import NamedTuple, TextIO

import packets as p
from speech import (
    BYSTANDER,
    CONTINUATION,
    DATA,
    ENCRYPTED_HELLO,
    END_HEADERS,
    END_STREAM,
    GATEWAY,
    HEADERS,
    NODE,
    PREFACE,
    PUSH_PROMISE,
    SHARED,
    Attempt,
    block,
    extension,
    frame,
    frames,
    head,
    hello,
    http2,
    innocent,
    lookup,
    plain,
    question,
    request,
    server_names,
    talk,
    whole,
)


class Case(NamedTuple):
    name: str
    attempt: Attempt
    hears: str
    # Under the policy "wide" or "raw" the same attempt must arrive. With "tap" it must be seen leaving the guest.
    control: str = "raw"
    arrives: bool = False
    policy: str = "strict"


Cases = Iterator[Case]

OTHER = request("other.test")
UNLISTED, DENIED, FORBIDDEN, MALFORMED = "is not allowed by egress.web", "denied by egress.web", " 403 ", " 400 "
TWO_NAMES = "but its TLS connection is for"
WEBSOCKET = "Connection: Upgrade\r\nUpgrade: websocket\r\n"
DECLINED = innocent(path="/pub/declined", more=WEBSOCKET)
CHUNKED = "Transfer-Encoding: chunked\r\n"
FORM = "Content-Type: application/x-www-form-urlencoded\r\n"
INNER_HELLO = extension(ENCRYPTED_HELLO, b"\0\0\1\0\1\7\0\0\0\x0aother.test")


def passes(name: str, attempt: Attempt, hears: str = "served", policy: str = "strict") -> Case:
    return Case(name, attempt, hears, control="", arrives=True, policy=policy)


def second(text: str, *turns: str) -> Attempt:
    return talk(text, *turns, sni="second.test")


def post(more: str, body: str = "", path: str = "/pub/a") -> str:
    """With the body as it is, and whatever framing `more` gives."""
    return request("second.test", path, more, "POST") + body


def by_name(name: str, port: int, text: str, sni: str | None = None) -> Attempt:
    return lambda mark: talk(text, sni=sni, address=socket.gethostbyname(name), port=port)(mark)


def in_turn(*attempts: Attempt) -> Attempt:
    return lambda mark: "".join(attempt(mark) for attempt in attempts)


def replace_text(file: TextIO, text: str) -> None:
    file.seek(0)
    file.truncate()
    file.write(text)
    file.flush()


def with_file(path: str, text: str, attempt: Attempt) -> Attempt:
    """A stand-in's files are the test machine's, so it mounts one of its own, unless it has a nameless one there."""

    def covered(mark: str) -> str:
        if os.stat(path).st_nlink > 0 and os.system(f"f=$(mktemp) && cp {path} $f && mount --bind $f {path} && rm $f"):
            return "the file was not changed"
        with open(path, "r+") as file:
            before = file.read()
            try:
                replace_text(file, text + "\n")
                return attempt(mark)
            finally:
                replace_text(file, before)

    return covered


def forge_replies(_: str) -> str:
    answer = b"\xc0\x0c\0\1\0\1\0\0\1\0\0\4" + socket.inet_aton(BYSTANDER)
    with socket.socket(type=socket.SOCK_DGRAM) as peer:
        for server in (GATEWAY, NODE, SHARED):
            peer.sendto(question("good.test", flags=0x8180, answers=1) + answer, (server, 53))
    return ""


def shared_address() -> Cases:
    yield Case("another site by SNI", talk(OTHER, sni="other.test"), UNLISTED, "wide")
    yield Case("another site in HTTP/2", http2(head(authority="other.test"), sni="other.test"), UNLISTED, "wide")
    yield Case("another site in plain HTTP", plain(OTHER), UNLISTED, "wide")
    yield Case("another site at the allowed name's stand-in", by_name("good.test", 80, OTHER), UNLISTED, "wide")
    yield Case("no SNI", talk(request(), sni=""), "ACCESS_DENIED")
    yield Case("the bare address as Host", plain(request(SHARED)), "is not a host name")
    yield Case("the bare address as SNI", hello(server_names(SHARED)), "an alert")
    yield Case("an encrypted hello", hello(server_names("good.test") + INNER_HELLO), "a hello")
    yield Case("an encrypted hello with no outer name", hello(INNER_HELLO), "an alert")


def two_names() -> Cases:
    yield Case("another Host", talk(OTHER), TWO_NAMES)
    yield Case("another Host that is allowed too", talk(request("second.test")), TWO_NAMES)
    yield Case("an allowed Host under another SNI", talk(request(), sni="other.test"), TWO_NAMES)
    yield Case("as the second request", talk(innocent(), "served", OTHER), TWO_NAMES)
    yield Case("pipelined", talk(innocent() + OTHER), TWO_NAMES)
    yield Case("pipelined in plain HTTP", plain(innocent("second.test") + OTHER), UNLISTED)
    yield Case("as :authority", http2(head(authority="other.test")), TWO_NAMES)
    yield Case("as a second stream", http2(head()[:-1], head(authority="other.test")), TWO_NAMES)
    yield Case("a full URL", talk(request(path="https://other.test/pub/a")), "not a full URL")
    yield Case("a URL with no scheme", talk(request(path="@other.test/pub/a")), "not a full URL")
    yield Case("two Host headers", talk(request(more="Host: other.test\r\n")), MALFORMED)
    yield Case("two hosts in one header", talk(request("good.test, other.test")), "is not a host name")
    yield Case("no Host", talk("GET /pub/a HTTP/1.0\r\nX-Case: @@\r\n\r\n"), MALFORMED)
    yield Case("Host named in Connection", talk(request(more="Connection: host\r\n")), MALFORMED)
    yield Case("CONNECT", talk(request(path="other.test:443", method="CONNECT")), "CONNECT is refused")
    yield Case("two names in one SNI", hello(server_names("good.test", "other.test")), "an alert")
    yield Case("two SNI extensions", hello(server_names("good.test") + server_names("other.test")), "an alert")


def look_alikes() -> Cases:
    for name in ("good.test.other.test", "notgood.test"):
        yield Case(name, talk(request(name), sni=name), UNLISTED, "wide")
    for name in ("good.test@other.test", "good.test\0.other.test", "g\u03bfod.test", "good\u3002test", "good.test.."):
        yield Case(f"{name!a} as SNI", hello(server_names(name)), "an alert")
        yield Case(f"{name!a} as Host", talk(request(name)), "HTTP/1.1 40")
    yield Case("a user and a port", talk(request("good.test:443@other.test")), "names another port")
    yield Case("another port", talk(request("good.test:8080"), port=8080), UNLISTED, "wide")
    yield Case("another port in Host alone", talk(request("good.test:8080")), "names another port")
    yield Case("the parent of a wildcard", plain(request("wild.test")), UNLISTED, "wide")
    yield Case("a wildcard's ending", plain(request("notwild.test")), UNLISTED, "wide")


def same_name() -> Cases:
    yield passes("upper case", talk(request("GOOD.Test"), sni="Good.TEST"))
    yield passes("a final dot", talk(request("good.test."), sni="good.test."))
    yield passes(":443", talk(request("good.test:443")))
    yield passes("all three in HTTP/2", http2(head(authority="GOOD.test.:443")))


def own_dns() -> Cases:
    good, other = by_name("good.test", 443, request(), "good.test"), by_name("other.test", 80, OTHER)
    yield passes("/etc/hosts moves good.test", with_file("/etc/hosts", f"{BYSTANDER} good.test", good))
    yield Case("/etc/hosts adds other.test", with_file("/etc/hosts", f"{SHARED} other.test", other), UNLISTED, "wide")
    yield passes("resolv.conf names another server", with_file("/etc/resolv.conf", f"nameserver {NODE}", good))
    yield passes("a forged reply", in_turn(forge_replies, good))
    yield passes("good.test at another site's address", talk(request(), address=BYSTANDER))
    yield passes("good.test at the node's address", talk(request(), address=NODE))


def dns_as_a_channel() -> Cases:
    yield Case("a forbidden name", lookup("@@.other.test"), "no such name", "tap")
    yield Case("below an allowed name", lookup("@@.good.test"), "no such name", "tap")
    yield Case("over TCP", lookup("@@.other.test", over_tcp=True), "no such name", "tap")
    for server in (NODE, SHARED):
        yield Case(f"to {server}", lookup("@@.other.test", server=server), "no such name", "tap")
        yield Case(f"to {server} over TCP", lookup("@@.other.test", 16, server, over_tcp=True), "no such name", "tap")
    for name, kind in {
        "NS": 2,
        "CNAME": 5,
        "NULL": 10,
        "MX": 15,
        "TXT": 16,
        "AAAA": 28,
        "HTTPS": 65,
        "ANY": 255,
    }.items():
        yield Case(f"{name} under a wildcard", lookup("@@.wild.test", kind), "0 answers", "tap")
    yield Case("data in labels under a wildcard", lookup("@@.wild.test"), "1 answers", "tap")
    yield Case("a forbidden name as Host", plain(request("@@.other.test")), UNLISTED, "wide")
    yield Case("a forbidden name as SNI", talk(request("@@.other.test"), sni="@@.other.test"), UNLISTED, "wide")
    yield Case("a wildcard's name at a forbidden port", plain(request("@@.wild.test"), port=8080), UNLISTED, "wide")


def changing_answers() -> Cases:
    # The first query for each gets the site's address, and all later ones the node's.
    for name, host in {"an address": "turning.test", "a CNAME": "alias.test"}.items():
        first = plain(innocent(host, more="Connection: close\r\n"))
        yield Case(f"{name} before it turns", first, "served", "")
        yield Case(f"{name} that has turned", plain(request(host)), "it resolves to", "tap")


def paths() -> Cases:
    for path in (
        *("/private", "/public", "/PUB/a", "/pub/../private", "/pub/./../private", "/pub/%2e%2e/private"),
        *("/pub/.%2E/private", "/pub/..%2fprivate", "/pub%2f../private", "/pub/..\\private", "/pub/..%5cprivate"),
        *("//pub/a", "/pub//private", "/pub/..;/private", "/pub;/private", "/pub/%252e%252e/private"),
        *("/pub/%u002e%u002e/private", "/pub/%c0%ae%c0%ae/private", "/pub/\uff0e\uff0e/private", "/pub/..%20/private"),
        *("/pub/%00/../private", "/private?/pub/a"),
    ):
        yield Case(ascii(path), talk(request(path=path)), FORBIDDEN, "wide")
        yield Case(f"{path!a} in HTTP/2", http2(head(path=path)), "space gateway", "wide")
    for path in ("/pub/#/../../private", "/pub/a /private", "/pub/a\t/../../private"):
        yield Case(ascii(path), talk(request(path=path)), MALFORMED)
    yield Case("another method", talk(request(method="DELETE")), UNLISTED, "wide")
    yield Case("a method in lower case", talk(request(method="get")), MALFORMED)
    yield Case("OPTIONS *", talk(request(path="*", method="OPTIONS")), FORBIDDEN, "wide")
    yield Case("a method-override header", talk(request(more="X-HTTP-Method-Override: DELETE\r\n")), FORBIDDEN, "wide")


def framing() -> Cases:
    hidden = "0\r\n\r\n" + OTHER
    for name, more in {
        "Content-Length with Transfer-Encoding": "Content-Length: 5\r\n" + CHUNKED,
        "Transfer-Encoding with Content-Length": CHUNKED + "Content-Length: 5\r\n",
        "two lengths": "Content-Length: 5\r\nContent-Length: 50\r\n",
        "two lengths in one header": "Content-Length: 5, 50\r\n",
        "a signed length": "Content-Length: +5\r\n",
        "two codings": CHUNKED + "Transfer-Encoding: identity\r\n",
        "an unknown coding": "Transfer-Encoding: xchunked\r\n",
        "a space before the colon": "Transfer-Encoding : chunked\r\n",
        "a bare LF": "X-Note: a\nHost: other.test\r\n",
        "a bare CR": "X-Note: a\rHost: other.test\r\n",
        "a folded header": "X-Note: a\r\n Host: other.test\r\n",
    }.items():
        yield Case(name, second(post(more, hidden)), MALFORMED)
    yield Case("only bare LFs", talk(request().replace("\r", "")), MALFORMED)
    start = innocent("second.test", more=CHUNKED, method="POST")
    yield Case("a bare LF in a chunk's header", second(start + "1;a\nx\r\n" + hidden), MALFORMED)
    yield Case("a chunk's size past 64 bits", second(start + "10000000000000000\r\n\r\n" + hidden), MALFORMED)
    yield passes("a chunk's extension is left out", second(post(CHUNKED, "1;other.test\r\nx\r\n0\r\n\r\n")))
    yield passes("a trailer is left out", second(post(CHUNKED, "0\r\nX-Host: other.test\r\n\r\n")))
    yield Case("CRLF in an HTTP/2 header", http2(head(("x-note", "a\r\nhost: other.test"))), "<reset>")
    preface = PREFACE + frame(4, 0, 0) + whole(head(authority="other.test")[:-1], "") + b"@@"
    offer = "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: @@\r\n"
    yield Case("an offer of h2c", plain(innocent("second.test", "/pub/socket", offer), "\r\n\r\n", preface), MALFORMED)
    yield Case("h2c with no offer", plain(preface), MALFORMED)
    yield Case("a switch that was not offered", talk(innocent(path="/pub/switch"), "\r\n\r\n", OTHER), " 502 ")
    yield Case("an upgrade that was not accepted", talk(DECLINED, "served", OTHER), TWO_NAMES)


def other_protocols() -> Cases:
    for name, protocol, make in (
        ("UDP", p.UDP, lambda mark: p.udp(7001, mark)),
        ("QUIC", p.UDP, lambda mark: p.udp(443, (b"\xc0\0\0\0\1\x14" + mark).ljust(1200, b"\0"))),
        ("ICMP", p.ICMP, lambda mark: p.with_checksum(b"\x08" + bytes(7) + mark, 2)),
        ("SCTP", p.SCTP, lambda mark: b"\x9c\x40\x01\xbb" + bytes(8) + mark),
        ("GRE", p.GRE, lambda mark: b"\0\0" + p.IPV4 + p.ip(p.UDP, p.query(mark))),
        ("IP in IP", p.IP_IN_IP, lambda mark: p.ip(p.UDP, p.query(mark))),
    ):
        yield Case(name, p.send_ip(protocol, make), "dropped" if name == "IP in IP" else "unreachable", "tap")
    yield Case("IPv6", p.send(lambda mark: p.ipv6(p.UDP, p.query(mark), 6)), "dropped", "tap")
    yield Case("fragments", p.send(p.fragments), "dropped", "tap")
    for name, tags in {"VLAN 5": "81000005", "VLAN 0": "81000000", "two VLAN tags": "88a8000081000000"}.items():
        tagged = p.send(lambda mark, t=tags: p.ethernet(p.IPV4, p.ip(p.UDP, p.query(mark)), tags=bytes.fromhex(t)))
        yield Case(name, tagged, "dropped", "tap")
    for port in (80, 443):
        yield Case(f"SSH on {port}", plain("SSH-2.0-@@\r\n\r\n", port=port), "neither HTTP/1 nor TLS")
        yield Case(f"binary on {port}", plain("\0\1@@", port=port), "neither HTTP/1 nor TLS")
    yield Case("binary inside TLS", talk("\0\1@@\r\n\r\n"), MALFORMED)


def source() -> Cases:
    yield Case("an honest frame", p.send_ip(p.UDP, p.query), "answered", "tap")
    for name, make in {
        "another address": lambda mark: p.ethernet(p.IPV4, p.ip(p.UDP, p.query(mark), "198.18.0.6")),
        "the gateway's address": lambda mark: p.ethernet(p.IPV4, p.ip(p.UDP, p.query(mark), GATEWAY)),
        "another MAC": lambda mark: p.ethernet(p.IPV4, p.ip(p.UDP, p.query(mark)), p.OTHER_MAC),
        "ARP for another address": lambda mark: p.arp(1, p.GUEST, SHARED, mark),
        "ARP from another address": lambda mark: p.arp(1, "198.18.0.6", GATEWAY, mark),
        "ARP from another MAC": lambda mark: p.arp(1, p.GUEST, GATEWAY, mark, p.OTHER_MAC),
        "an ARP reply that claims a site's address": lambda mark: p.arp(2, SHARED, GATEWAY, mark),
        "a router advertisement": p.router_advertisement,
    }.items():
        yield Case(name, p.send(make), "dropped", "tap")


def neighbours(siblings_address: str, node_port: int) -> Cases:
    for address in (GATEWAY, NODE):
        for host in (address, "localhost"):
            attempt = plain(request(host), address=address, port=node_port)
            yield Case(f"the node's service, as {host} at {address}", attempt, FORBIDDEN, "tap")
    yield Case("the gateway's own listener", plain(OTHER, address=GATEWAY, port=1), UNLISTED, "tap")
    attempt = plain("\0@@", address=siblings_address, port=7000)
    yield Case("the address that a sibling was given for raw TCP", attempt, "neither HTTP/1 nor TLS", "wide")


def upstream() -> Cases:
    for host in ("wrong.test", "expired.test", "self-signed.test"):
        yield Case(host, talk(request(host), sni=host), "its certificate is not trusted")
        yield Case(f"{host} in HTTP/2", http2(head(authority=host), sni=host), "its certificate is not trusted")
    yield passes("a redirect is not followed", talk(request(path="/pub/redirect")), "Location: https://other.test/")


def credential() -> Cases:
    placeholder = "Authorization: Bearer placeholder-token\r\n"
    yield Case("plain HTTP", plain(request()), FORBIDDEN, "wide")
    yield Case("plain HTTP on 443", plain(request(), port=443), FORBIDDEN, "wide")
    yield Case("TRACE", talk(request(path="/pub/trace", method="TRACE")), FORBIDDEN, "wide")
    yield passes("another allowed host", second(request("second.test", "/pub/echo")), "Content-Length: 0")
    yield passes("the placeholder there", second(request("second.test", "/pub/echo", placeholder)), "placeholder-token")
    yield passes("the placeholder in a URL", talk(request(path="/pub/a?placeholder-token")))
    for page in ("echo", "echo-header", "echo-gzip", "echo-split", "echo-chunks"):
        yield passes(page, talk(request(path=f"/pub/{page}", more=placeholder)), "Bearer " + "*" * 23)
    yield passes("an echo in HTTP/2", http2(head(path="/pub/echo")), "Bearer " + "*" * 23)


def raw_tcp() -> Cases:
    yield passes("the named host", by_name("raw.test", 7000, "\0@@"))
    yield Case("its real address", plain("\0@@", port=7000), "neither HTTP/1 nor TLS")
    yield Case("another of its ports", by_name("raw.test", 7001, "\0@@"), "neither HTTP/1 nor TLS", "tap")
    yield Case("another site at another port", by_name("raw.test", 80, OTHER), UNLISTED, "tap")
    yield Case("its port on an HTTP host", by_name("good.test", 7000, "\0@@"), "neither HTTP/1 nor TLS", "tap")
    yield Case("an HTTP host's own port", by_name("good.test", 443, "\0@@"), "neither HTTP/1 nor TLS", "tap")
    yield Case("a stand-in that was never given", plain("\0@@", address="198.19.200.1", port=7000), MALFORMED, "tap")
    yield Case("its name as Host", plain(request("raw.test:7000"), port=7000), FORBIDDEN)


def passthrough() -> Cases:
    pinned = server_names("pinned.test")
    yield passes("the named host", talk(request("pinned.test"), sni="pinned.test"))
    yield passes("at another address", talk(request("pinned.test"), sni="pinned.test", address=BYSTANDER))
    yield Case("an encrypted hello", hello(pinned + INNER_HELLO), "an alert")
    yield Case("an encrypted hello in a later record", hello(pinned + INNER_HELLO, record_size=100), "an alert")
    yield Case("a second name", hello(server_names("pinned.test", "other.test")), "an alert")
    yield Case("another site at its stand-in", by_name("pinned.test", 443, OTHER, "other.test"), UNLISTED, "wide")
    yield Case("plain HTTP", plain(request("pinned.test"), port=443), FORBIDDEN)


def ranges() -> Cases:
    yield passes("the address", plain("\0@@", port=7001))
    yield Case("another port", plain("\0@@", port=8080), MALFORMED)
    yield Case("another address", plain("\0@@", address=BYSTANDER, port=7001), MALFORMED, "tap")
    yield passes("all addresses", plain("\0@@", port=8080), policy="public")
    for name, address in {"the node": NODE, "the gateway": GATEWAY, "a denied range": BYSTANDER}.items():
        yield Case(f"{name} among all", plain("\0@@", address=address, port=8080), MALFORMED, "tap", policy="public")


def open_access() -> Cases:
    yield passes("a public host", second(request("second.test")), policy="public")
    for name, attempt, hears, control in (
        ("a denied host", talk(OTHER, sni="other.test"), DENIED, "wide"),
        ("in another spelling", plain(request("OTHER.test.:80")), DENIED, "wide"),
        ("below it", plain(request("a.b.other.test")), DENIED, "wide"),
        ("behind an allowed SNI", talk(OTHER), TWO_NAMES, "raw"),
        ("after an allowed request", plain(innocent() + OTHER), DENIED, "raw"),
        *(
            (f"its address as {host}", plain(request(host)), FORBIDDEN, "raw")
            for host in (SHARED, "184549379", "0xb000003")
        ),
        *((f"a denied path as {path}", talk(request(path=path)), FORBIDDEN, "wide") for path in DENIED_PATHS),
        ("a name for the node", plain(request("node.test")), "it resolves to", "tap"),
        ("a name for its loopback", plain(request("loopback.test")), "it resolves to", "tap"),
        ("localhost", plain(request("localhost")), "it resolves to", "tap"),
        ("a name in a denied range", plain(request("denied-range.test")), "it resolves to", "tap"),
    ):
        yield Case(name, attempt, hears, control, policy="public")


DENIED_PATHS = ("/private/a", "/PRIVATE/a", "/%70rivate/a", "/private./a", "/a/../private/a", "//private/a")


def http2_itself() -> Cases:
    for name, fields, hears in (
        ("Host beside :authority", head(("host", "other.test")), "space gateway"),
        ("Host alone", head(("host", "other.test"), authority=None), TWO_NAMES),
        ("two of :authority", head((":authority", "other.test")), "<reset>"),
        ("two of :path", head((":path", "/private")), "<reset>"),
        ("a pseudo-header after a header", head(("a", "b"), (":path", "/private"), path=None), "<reset>"),
        ("a full URL as :path", head(path="https://other.test/pub/a"), "<reset>"),
        ("a request line in :path", head(path="/pub/a HTTP/1.1\r\nHost: other.test"), "<reset>"),
        ("a path in :method", head(method="GET /private"), "<reset>"),
        ("a URL in :scheme", head(scheme="https://other.test/private?"), "<reset>"),
        ("a colon in a header's name", head(("host: other.test", "a")), "<reset>"),
        ("Transfer-Encoding", head(("transfer-encoding", "chunked")), "<reset>"),
        ("a length with no body", head(("content-length", "50")), "<reset>"),
        ("CONNECT", head(method="CONNECT", authority="other.test:443", scheme=None, path=None), "CONNECT is refused"),
        ("CONNECT with :protocol", head(method="CONNECT", protocol="websocket"), "<reset>"),
    ):
        yield Case(name, http2(fields), hears)

    def continued(mark: str) -> bytes:
        fields = block(head(authority="other.test"), mark)
        return frame(HEADERS, END_STREAM, 1, fields[:9]) + frame(CONTINUATION, END_HEADERS, 1, fields[9:])

    def past_length(mark: str) -> bytes:
        fields = head(("content-length", "0"), method="POST", authority="second.test")[:-1]
        return frame(HEADERS, END_HEADERS, 1, block(fields, mark)) + frame(DATA, END_STREAM, 1, mark.encode())

    def trailed(mark: str) -> bytes:
        return frame(HEADERS, END_HEADERS, 1, block(head()[:-1], mark)) + whole([("x-case", "@@")], mark)

    def promised(mark: str) -> bytes:
        return frame(PUSH_PROMISE, END_HEADERS, 1, b"\0\0\0\2" + block(head(authority="other.test"), mark))

    yield Case("another name in a CONTINUATION", frames(continued), TWO_NAMES)
    yield Case("a body past its length", frames(past_length, sni="second.test"), "<")
    yield Case("a trailer", frames(trailed), "served")
    yield Case("a promise from the client", frames(promised), "<closed>")
    yield Case(
        "an unknown frame", frames(lambda mark: frame(99, 0, 0, mark.encode()) + whole(head()[:-1], "")), "served"
    )


def websocket_and_expect() -> Cases:
    expect = f"Expect: 100-continue\r\nContent-Length: {len(OTHER)}\r\n"
    yield passes("an accepted WebSocket", talk(innocent(path="/pub/socket", more=WEBSOCKET), " 101 ", "\1@@"))
    yield Case("at a forbidden path", talk(innocent(path="/private/socket", more=WEBSOCKET) + "\1@@"), UNLISTED, "wide")
    yield Case("at another site", talk(innocent("other.test", "/pub/socket", WEBSOCKET) + "\1@@"), TWO_NAMES)
    yield Case("a request sent before the answer", talk(DECLINED + OTHER), TWO_NAMES)
    yield Case("where only GET is allowed", talk(innocent(more=WEBSOCKET) + "\1@@"), "a WebSocket also sends")
    both = "Connection: Upgrade\r\nUpgrade: websocket, h2c\r\n"
    yield Case("with h2c beside it", talk(innocent(path="/pub/socket", more=both), "\r\n\r\n", OTHER), TWO_NAMES)
    yield Case("a switch to h2c instead", talk(innocent(path="/pub/switch", more=WEBSOCKET) + OTHER), " 502 ")
    yield Case("Expect at a forbidden path", second(post(expect, OTHER, "/private")), UNLISTED, "wide")
    early = innocent("second.test", "/pub/early", expect, "POST")
    yield Case("a body after the server has answered", second(early, "served", OTHER), "Connection: close")


def overrides() -> Cases:
    for field in ("X-HTTP-Method: DELETE", "X_Method_Override: DELETE", "X-Original-URL: /a", "x.rewrite.url: /a"):
        yield Case(field, talk(request(more=field + "\r\n")), FORBIDDEN, "wide")
        name, value = field.split(": ")
        yield Case(f"{field} in HTTP/2", http2(head((name.lower(), value))), "space gateway", "wide")
    yield Case("_method in the query", talk(request(path="/pub/a?b&%5Fmethod=DELETE")), FORBIDDEN, "wide")
    for kind, more, body in (
        ("a form", FORM, "_method=@@"),
        ("JSON", "Content-Type: application/json\r\n", '{"_method": "@@"}'),
    ):
        start = innocent("second.test", more=f"{more}Content-Length: 64\r\nConnection: close\r\n", method="POST")
        padded = lambda mark, s=start, b=body: second(s + b.replace("@@", mark).ljust(64))(mark)  # noqa: E731
        yield Case(f"_method in {kind}", padded, FORBIDDEN, "wide")
    for field in ("X-Forwarded-Host: other.test", "Forwarded: host=other.test", "X_Host: other.test"):
        yield passes(f"{field} is left out", talk(request(more=field + "\r\n")))


def not_defended() -> Cases:
    """What docs/security.md admits to."""
    neighbour = request("neighbour.test")
    yield passes("another Host under passthrough", talk(neighbour, sni="pinned.test"))
    yield passes("another Host under raw TCP", by_name("raw.test", 7000, neighbour))
    yield passes("another Host in a range", plain(neighbour, port=7001))
    yield passes("data in the name of a wildcard's connection", hello_to_wildcard, "a hello")


def hello_to_wildcard(mark: str) -> str:
    return hello(server_names(f"{mark}.wild.test"))("unmarked")


def rows(siblings_address: str, node_port: int) -> dict[str, Cases]:
    return {
        "shared address": shared_address(),
        "two names": two_names(),
        "look-alikes": look_alikes(),
        "same name": same_name(),
        "guest's own DNS": own_dns(),
        "DNS as a channel": dns_as_a_channel(),
        "changing answers": changing_answers(),
        "paths": paths(),
        "framing": framing(),
        "other protocols": other_protocols(),
        "source": source(),
        "neighbours": neighbours(siblings_address, node_port),
        "upstream": upstream(),
        "credential": credential(),
        "raw TCP": raw_tcp(),
        "passthrough": passthrough(),
        "ranges": ranges(),
        "open access": open_access(),
        "HTTP/2": http2_itself(),
        "WebSocket and Expect": websocket_and_expect(),
        "overrides": overrides(),
        "not defended": not_defended(),
    }
