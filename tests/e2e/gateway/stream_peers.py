"""Both ends of a WebSocket, and a server of events whose stream ends only when another request says so."""

import asyncio
import os
import ssl
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module
from typing import Any

websockets: Any = import_module("websockets")
released = threading.Event()


class Events(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        if self.path.endswith("/release"):
            released.set()
            return
        self.wfile.write(b"data: first\n\n")
        released.wait()
        self.wfile.write(b"data: last\n\n")


async def echo(socket: Any) -> None:
    await socket.send("welcome " + socket.request_headers.get("Authorization", "stranger"))
    async for message in socket:
        await socket.send(message)


async def serve(certificate: str) -> None:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    threading.Thread(target=ThreadingHTTPServer(("11.0.0.2", 8081), Events).serve_forever).start()
    async with websockets.serve(echo, "11.0.0.2", 8444, ssl=tls, max_size=None):
        print("ready")
        await asyncio.Future()


async def talk(url: str) -> None:
    async with websockets.connect(url, max_size=None, open_timeout=120, close_timeout=120) as socket:
        print(await socket.recv())
        for message in ("hello", os.urandom(2 << 20)):
            await socket.send(message)
            print("echoed" if await socket.recv() == message else "changed")
    print("closed with", socket.close_code)


asyncio.run(serve(sys.argv[2]) if sys.argv[1] == "serve" else talk(sys.argv[2]))
