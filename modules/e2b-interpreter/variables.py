"""Learns the environment of the sandbox in which this process woke up.

A service in a snapshot began before its sandbox existed, and only a later run gets the sandbox's variables. So the
service `variables` writes its own to a pipe and ends, and the daemon starts it again.
"""

import asyncio
import os
import socket
from pathlib import Path

PIPE = Path("/dev/shm/interpreter-variables")


def read_afresh() -> dict[str, str]:
    PIPE.read_bytes()  # of the run that was waiting
    entries = (os.fsdecode(entry).partition("=") for entry in PIPE.read_bytes().split(b"\0") if entry)
    return {name: value for name, _, value in entries}


class Variables:
    def __init__(self) -> None:
        self._host: str | None = None
        self._values: dict[str, str] = {}
        self._lock = asyncio.Lock()

    async def current(self) -> dict[str, str]:
        async with self._lock:
            # Each sandbox has its own host name, a fork too.
            if self._host != (host := socket.gethostname()):
                self._values = await asyncio.to_thread(read_afresh)
                self._host = host
            return self._values
