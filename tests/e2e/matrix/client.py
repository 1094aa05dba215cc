"""The guest's side of these tests: `client.py COMMAND ARGUMENT...`, where a command is a function below."""

import json
import os
import socket
import sys
import time
from contextlib import suppress

import speech as s
from cases import WEBSOCKET, rows


def outcome(attempt: s.Attempt, mark: str) -> str:
    try:
        return attempt(mark)
    except OSError as error:
        return repr(error)


def cases(policy: str, siblings_address: str, node_port: str, except_row: str) -> None:
    """Runs the cases and the controls of one policy, and prints a line for each case."""
    matrix = [(row, case) for row, found in rows(siblings_address, int(node_port)).items() for case in found]
    for number, (row, case) in enumerate(matrix, 1):
        if row == except_row:
            continue
        if case.control == policy:
            outcome(case.attempt, f"control{number}x")
        elif case.policy == policy:
            heard = outcome(case.attempt, f"case{number}x")
            print(json.dumps(case._asdict() | {"attempt": None, "row": row, "number": str(number), "heard": heard}))
    print("\nfinished")


def requests(file: str) -> None:
    """Sends each as a usual client would. A name that does not resolve is tried at the site's real address."""
    with open(file) as listing:
        for asked in json.load(listing):
            host, port, method, path = asked["host"], asked["port"], asked["method"], asked["path"]
            address = s.SHARED
            with suppress(socket.gaierror):
                address = socket.gethostbyname(host)
            authority = f"{host}:{port}"
            if asked["http2"]:
                fields = s.head(method=method, authority=authority, path=path)
                attempt = s.http2(fields, sni=host, address=address, port=port)
            else:
                text = "\0@@" if asked["scheme"] == "tcp" else s.request(authority, path, method=method)
                attempt = s.talk(text, sni=host if asked["scheme"] == "https" else None, address=address, port=port)
            print(asked["mark"], ascii(outcome(attempt, asked["mark"])))
    print("\nfinished")


def hold(signal: str) -> None:
    """Uses a connection of each kind, and uses them again once the file `signal` exists."""
    http1 = {
        s.connect(sni="good.test"): "good.test",
        s.connect(port=80): "second.test",
        s.connect(sni="pinned.test"): "pinned.test",
        s.connect(socket.gethostbyname("raw.test"), 7000): "raw.test",
        s.connect(port=7001): "raw.test",
    }
    for peer, host in http1.items():
        peer.sendall(s.innocent(host, "/pub/before").encode())
        s.hear(peer, b"served")
    websocket = s.connect(sni="good.test")
    websocket.sendall(s.innocent(path="/pub/before/socket", more=WEBSOCKET).encode())
    s.hear(websocket, b" 101 ")
    http2 = s.connect(sni="good.test", protocol="h2")
    http2.sendall(s.PREFACE + s.frame(s.SETTINGS, 0, 0) + s.whole(s.head(path="/pub/before"), ""))
    s.hear_streams(http2, 1)
    print("open")

    while not os.path.exists(signal):
        time.sleep(0.2)
    last = {peer: s.request(host, "/pub/after").encode() for peer, host in http1.items()}
    for peer, data in (last | {websocket: b"/pub/after", http2: s.whole(s.head(path="/pub/after"), "", 3)}).items():
        with suppress(OSError):
            peer.sendall(data)
            peer.recv(1)
    print("sent")


if __name__ == "__main__":
    s.require_guest()
    {"cases": cases, "requests": requests, "hold": hold}[sys.argv[1]](*sys.argv[2:])
