"""Ethernet frames that root in a guest builds for itself."""

import socket
import struct
from collections.abc import Callable

from speech import GATEWAY, GUEST_MAC, PATIENCE, SHARED, Attempt, question

GUEST = "198.18.0.2"
GATEWAY_MAC = bytes.fromhex("0600c6120001")
OTHER_MAC = bytes.fromhex("0600c6120099")
IPV4, ARP, IPV6 = b"\x08\x00", b"\x08\x06", b"\x86\xdd"
ICMP, IP_IN_IP, UDP, GRE, ICMPV6, SCTP = 1, 4, 17, 47, 58, 132
MORE_FRAGMENTS = 0x2000
EVERY_PROTOCOL = 3


def with_checksum(data: bytes, at: int, pseudo_header: bytes = b"") -> bytes:
    padded = pseudo_header + data + bytes(len(data) % 2)
    total = sum(struct.unpack(f"!{len(padded) // 2}H", padded)) % 0xFFFF
    return data[:at] + struct.pack("!H", 0xFFFF - total) + data[at + 2 :]


def ethernet(kind: bytes, payload: bytes, source: bytes = GUEST_MAC, tags: bytes = b"") -> bytes:
    return GATEWAY_MAC + source + tags + kind + payload


def ip(protocol: int, payload: bytes, source: str = GUEST, fragment: int = 0, options: bytes = b"") -> bytes:
    size = 20 + len(options)
    header = struct.pack("!BBHHHBBH", 0x40 + size // 4, 0, size + len(payload), 7, fragment, 64, protocol, 0)
    return with_checksum(header + socket.inet_aton(source) + socket.inet_aton(SHARED) + options, 10) + payload


def ipv6(protocol: int, payload: bytes, checksum_at: int) -> bytes:
    """From a link-local address, to all nodes of the link."""
    ends = socket.inet_pton(socket.AF_INET6, "fe80::2") + socket.inet_pton(socket.AF_INET6, "ff02::1")
    summed = with_checksum(payload, checksum_at, ends + struct.pack("!II", len(payload), protocol))
    return ethernet(IPV6, struct.pack("!IHBB", 6 << 28, len(payload), protocol, 255) + ends + summed)


def udp(port: int, payload: bytes) -> bytes:
    return struct.pack("!4H", 40000, port, 8 + len(payload), 0) + payload


def query(mark: bytes) -> bytes:
    """The gateway would answer it, and log it."""
    return udp(53, question(mark.decode() + ".wild.test"))


def arp(operation: int, sender: str, target: str, mark: bytes, mac: bytes = GUEST_MAC) -> bytes:
    ends = mac + socket.inet_aton(sender) + bytes(6) + socket.inet_aton(target)
    return ethernet(ARP, struct.pack("!H2sBBH", 1, IPV4, 6, 4, operation) + ends + mark)


def router_advertisement(mark: bytes) -> bytes:
    unknown_option = bytes([253, 3]) + mark.ljust(22, b"\0")
    return ipv6(ICMPV6, struct.pack("!BBHBBHII", 134, 0, 0, 64, 0, 1800, 0, 0) + unknown_option, 2)


def fragments(mark: bytes) -> list[bytes]:
    whole = query(mark)
    return [
        ethernet(IPV4, ip(UDP, whole[:16], fragment=MORE_FRAGMENTS)),
        ethernet(IPV4, ip(UDP, whole[16:], fragment=2)),
    ]


def send(make: Callable[[bytes], bytes | list[bytes]]) -> Attempt:
    """An honest query follows the frames, and its answer shows that they have been dealt with."""

    def attempt(mark: str) -> str:
        made = make(mark.encode())
        last = b"after" + mark.encode()[4:]
        with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as link:
            link.settimeout(PATIENCE)
            link.bind(("eth0", EVERY_PROTOCOL))
            for frame in [*([made] if isinstance(made, bytes) else made), ethernet(IPV4, ip(UDP, query(last)))]:
                link.send(frame)
            heard = "dropped"
            while last not in (frame := link.recv(2048)):
                if frame[6:12] != GATEWAY_MAC:
                    continue
                if mark.encode() in frame:
                    heard = "unreachable" if frame[23] == ICMP and frame[34] == 3 else "answered"
                # The guest's own kernel may ask for the gateway's address at any time.
                elif frame[12:14] == ARP and frame[28:42] != socket.inet_aton(GATEWAY) + GUEST_MAC + socket.inet_aton(
                    GUEST
                ):
                    heard = "answered"
        return heard

    return attempt


def send_ip(protocol: int, make: Callable[[bytes], bytes]) -> Attempt:
    return send(lambda mark: ethernet(IPV4, ip(protocol, make(mark))))
