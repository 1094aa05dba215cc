"""Both ends of a gRPC service whose messages are plain bytes."""

import os
import queue
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

grpc: Any = import_module("grpc")


def chat(messages: Iterator[bytes], context: Any) -> Iterator[bytes]:
    context.set_trailing_metadata([("farewell", "so long")])
    yield from messages


def fail(_message: bytes, context: Any) -> None:
    context.abort(grpc.StatusCode.NOT_FOUND, "no such thing")


def serve(certificate: str) -> None:
    methods = {"Chat": grpc.stream_stream_rpc_method_handler(chat), "Fail": grpc.unary_unary_rpc_method_handler(fail)}
    server = grpc.server(ThreadPoolExecutor(4), [grpc.method_handlers_generic_handler("test.Echo", methods)])
    pem = Path(certificate).read_bytes()
    server.add_secure_port("11.0.0.2:8445", grpc.ssl_server_credentials([(pem, pem)]))
    server.start()
    print("ready")
    server.wait_for_termination()


def call(target: str) -> None:
    roots = Path(os.environ["SSL_CERT_FILE"]).read_bytes()
    channel = grpc.secure_channel(target, grpc.ssl_channel_credentials(roots))
    # Each message waits for the echo of the one before, so neither direction may be held back.
    outgoing: queue.Queue[bytes | None] = queue.Queue()
    replies = channel.stream_stream("/test.Echo/Chat")(iter(outgoing.get, None), timeout=120)
    for message in (b"hello", os.urandom(3 << 20), b""):
        outgoing.put(message)
        print("echoed" if next(replies) == message else "changed")
    outgoing.put(None)
    print(list(replies), replies.code().name, dict(replies.trailing_metadata()))
    for method in ("/test.Echo/Fail", "/test.Other/Call"):
        try:
            channel.unary_unary(method)(b"", timeout=120)
        except grpc.RpcError as error:
            print(error.code().name, error.details())


(serve if sys.argv[1] == "serve" else call)(sys.argv[2])
