"""One run of a Jupyter kernel, and the sockets that lead to it."""

import asyncio
import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

import zmq
import zmq.asyncio
from jupyter_client.connect import write_connection_file
from jupyter_client.session import Session

POLL_MS = 200
# A signal that comes just before the code begins is lost.
INTERRUPT_EVERY = 2.0
LAUNCH = (
    f"import sys; sys.path.append({str(Path(__file__).parent)!r}); import space_inside; sys.path.pop();"
    "from ipykernel.kernelapp import launch_new_instance; launch_new_instance()"
)


class KernelEnded(Exception):
    pass


class Kernel:
    """One task at a time may call it, but for kill()."""

    def __init__(self, cwd: str, env: dict[str, str]) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="kernel-", dir="/dev/shm")
        self._session = Session()
        sockets = f"{self._folder.name}/socket"
        file, ports = write_connection_file(f"{sockets}.json", ip=sockets, transport="ipc", key=self._session.key)
        options = ["--ext=space_inside", "--HistoryManager.enabled=False"]
        self._process = subprocess.Popen(
            [sys.executable, "-Xfrozen_modules=off", "-P", "-c", LAUNCH, "-f", file, *options],
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._requests = self._connect(zmq.DEALER, f"{sockets}-{ports['shell_port']}")
        self._outputs = self._connect(zmq.SUB, f"{sockets}-{ports['iopub_port']}")
        self._outputs.subscribe(b"")

    @staticmethod
    def _connect(kind: int, path: str) -> Any:
        socket = zmq.asyncio.Context.instance().socket(kind)
        # A kernel drops the output that a full queue does not take.
        socket.rcvhwm = 0
        socket.linger = 0
        socket.connect(f"ipc://{path}")
        return socket

    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def kill(self) -> None:
        self._signal(signal.SIGKILL)
        self._process.wait()

    def close(self) -> None:
        self.kill()
        self._requests.close()
        self._outputs.close()
        self._folder.cleanup()

    async def wait_until_ready(self) -> None:
        await self._send("kernel_info_request", {})
        while not await self._has_message(self._requests):
            pass
        # What it publishes before our subscription has reached it is lost.
        while not await self._has_message(self._outputs):
            await self._send("kernel_info_request", {})

    async def execute(
        self, code: str, is_abandoned: Callable[[], bool] = lambda: False, silent: bool = False
    ) -> AsyncIterator[tuple[str, dict[str, Any]]]:
        """Yields the kind and the content of each message until the code has ended. Raises KernelEnded."""
        request = {"code": code, "silent": silent, "allow_stdin": False, "stop_on_error": False}
        request_id = await self._send("execute_request", request)
        next_interrupt = 0.0
        while True:
            if is_abandoned() and time.monotonic() >= next_interrupt:
                self._signal(signal.SIGINT)
                next_interrupt = time.monotonic() + INTERRUPT_EVERY
            if not await self._has_message(self._outputs):
                continue
            _, parts = self._session.feed_identities(await self._outputs.recv_multipart())
            message = self._session.deserialize(parts)
            if message["parent_header"].get("msg_id") != request_id:
                continue
            if message["msg_type"] == "status" and message["content"]["execution_state"] == "idle":
                break
            yield message["msg_type"], message["content"]
            # Or a flood of output would keep other requests waiting.
            await asyncio.sleep(0)
        while await self._requests.poll(0):
            await self._requests.recv_multipart()

    async def call(self, function: str, *arguments: object) -> None:
        """Calls a function of space_inside."""
        async for kind, content in self.execute(f"__import__('space_inside').{function}(*{arguments!a})", silent=True):
            if kind == "error":
                print(f"{function}: {content['ename']}: {content['evalue']}", file=sys.stderr)

    async def _send(self, kind: str, content: dict[str, Any]) -> str:
        message = self._session.msg(kind, content)
        await self._requests.send_multipart(self._session.serialize(message))
        return str(message["header"]["msg_id"])

    async def _has_message(self, socket: Any) -> bool:
        if await socket.poll(POLL_MS):
            return True
        if self.has_ended():
            raise KernelEnded(f"the kernel ended with status {self._process.returncode}")
        return False

    def _signal(self, number: int) -> None:
        if not self.has_ended():
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, number)
