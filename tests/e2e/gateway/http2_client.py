"""An HTTP/2 client for what curl does not do: `http2_client.py SCENE`, against good.test:8443."""

import socket
import ssl
import sys
from collections import defaultdict
from collections.abc import Callable
from importlib import import_module
from typing import Any

H2Configuration: Any = import_module("h2.config").H2Configuration
H2Connection: Any = import_module("h2.connection").H2Connection
INITIAL_WINDOW_SIZE = 4
LARGEST_WINDOW = (1 << 31) - 1


class Client:
    def __init__(self) -> None:
        context = ssl.create_default_context()
        context.set_alpn_protocols(["h2"])
        self.socket = context.wrap_socket(socket.create_connection(("good.test", 8443)), server_hostname="good.test")
        self.h2 = H2Connection(H2Configuration(validate_outbound_headers=False, normalize_outbound_headers=False))
        self.h2.initiate_connection()
        self.heard: dict[int, str] = defaultdict(str)
        self.over: set[int] = set()

    def get(self, path: str, *fields: tuple[str, str], authority: str = "good.test:8443") -> int:
        stream: int = self.h2.get_next_available_stream_id()
        start = [(":method", "GET"), (":scheme", "https"), (":authority", authority), (":path", path)]
        self.h2.send_headers(stream, [*start, *fields], end_stream=True)
        return stream

    def until(self, done: Callable[[], bool]) -> None:
        while not done():
            self.socket.sendall(self.h2.data_to_send())
            received = self.socket.recv(1 << 16)
            if not received:
                raise ConnectionResetError
            for event in self.h2.receive_data(received):
                self.note(type(event).__name__, event)

    def note(self, kind: str, event: Any) -> None:
        if kind == "ResponseReceived":
            self.heard[event.stream_id] += event.headers[0][1].decode() + " "
        elif kind == "DataReceived":
            self.heard[event.stream_id] += event.data[:200].decode()
            # The stream's own window stays as it is, so a large response stalls.
            self.h2.increment_flow_control_window(event.flow_controlled_length + 1)
        elif kind == "StreamReset":
            self.heard[event.stream_id] += "reset"
        elif kind == "PingAckReceived":
            self.over.add(0)
        if kind in ("StreamEnded", "StreamReset"):
            self.over.add(event.stream_id)

    def ping(self) -> None:
        self.h2.ping(bytes(8))
        self.until(lambda: 0 in self.over)

    def show(self, stream: int) -> None:
        self.until(lambda: stream in self.over)
        print(" ".join(self.heard[stream].split()))


def faults(client: Client) -> None:
    client.show(client.get("/nginx", authority="other.test:8443"))
    client.show(client.get("/nginx", ("host", "other.test:8443")))
    client.show(client.get("/nginx", ("x-note", "one\r\nhost: other.test")))
    client.show(client.get("/nginx", *[("x-long", "a" * 2000)] * 40))
    client.show(client.get("/nginx", ("host", "good.test:8443")))


def two_streams(client: Client) -> None:
    kept, ended = client.get("/events/kept"), client.get("/events/ended")
    client.until(lambda: all("first" in client.heard[stream] for stream in (kept, ended)))
    print("open")
    client.show(ended)
    client.get("/events/release")
    client.show(kept)


def shut_windows(client: Client) -> None:
    streams = [client.get("/large") for _ in range(8)]
    client.until(lambda: all("x" in client.heard[stream] for stream in streams))
    client.show(client.get("/nginx"))


def huge_windows(client: Client) -> None:
    client.h2.update_settings({INITIAL_WINDOW_SIZE: LARGEST_WINDOW})
    client.h2.increment_flow_control_window(LARGEST_WINDOW // 2)
    streams = [client.get("/large") for _ in range(8)]
    client.until(lambda: any("x" in client.heard[stream] for stream in streams))
    other = Client()
    for _ in range(50):
        last = other.get("/nginx")
        other.until(lambda: last in other.over)  # noqa: B023
    other.show(last)


def resets(client: Client) -> None:
    for _ in range(5000):
        client.h2.reset_stream(client.get("/nginx"))
    client.show(client.get("/nginx"))


def refusals(client: Client) -> None:
    for _ in range(100):
        last = [client.get("/nginx", authority="other.test:8443") for _ in range(50)][-1]
        client.until(lambda: last in client.over)  # noqa: B023
    client.show(client.get("/nginx"))


def long_paths(client: Client) -> None:
    """Asks on many connections for a path where the server does not answer. HPACK sends each repeat as one byte."""
    client.show(client.get("/" + "*" * 20000))
    held = []
    for _ in range(200):
        held.append(client := Client())
        for _ in range(100):
            client.get("/stall/" + "*" * 3000)
        client.ping()


def hoard(client: Client) -> None:
    """Uploads on many connections to a path where the server takes nothing."""
    held = [client]
    while len(held) < 20:
        client = held[-1]
        start = [(":method", "POST"), (":scheme", "https"), (":authority", "good.test:8443"), (":path", "/stall")]
        client.until(lambda: client.h2.outbound_flow_control_window > 1 << 20)  # noqa: B023
        for stream in range(1, 200, 2):
            client.h2.send_headers(stream, start)
            for _ in range(7):
                client.h2.send_data(stream, bytes(16384))
            client.socket.sendall(client.h2.data_to_send())
        held.append(Client())
    for client in held:
        client.ping()


def endless_head(client: Client) -> None:
    headers, continuation = (bytes([0, 0, 0, kind, 0, 0, 0, 0, 1]) for kind in (1, 9))
    client.socket.sendall(client.h2.data_to_send() + headers + continuation * 1000)
    client.until(lambda: False)


try:
    globals()[sys.argv[1]](Client())
except OSError:
    print("the connection ended")
