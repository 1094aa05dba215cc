"""A context is a folder and a kernel, which is started again when it has ended."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable

from events import Event, error_event, event_of
from kernel import Kernel, KernelEnded


class Context:
    def __init__(self, name: str, cwd: str) -> None:
        self.name = name
        self.cwd = cwd
        self._turn = asyncio.Lock()
        self._kernel: Kernel | None = None
        self._variables: dict[str, str] = {}  # the sandbox's, as the kernel has been given them
        self._has_snapshot_seed = False
        self._is_removed = False

    def describe(self) -> dict[str, str]:
        return {"id": self.name, "language": "python", "cwd": self.cwd}

    async def warm_up(self) -> None:
        kernel = await self._prepare(dict(os.environ))
        await kernel.call("warm_up")
        self._has_snapshot_seed = True

    async def restart(self, variables: dict[str, str]) -> None:
        self._kill()
        async with self._turn:
            await self._prepare(variables)

    async def remove(self) -> None:
        self._is_removed = True
        self._kill()
        async with self._turn:
            self._close()

    async def run(
        self, code: str, variables: dict[str, str], for_call: dict[str, str], is_abandoned: Callable[[], bool]
    ) -> AsyncIterator[Event]:
        """Calls take turns. One that is abandoned is interrupted, or never begins."""
        async with self._turn:
            try:
                kernel = await self._prepare(variables)
                if is_abandoned():
                    return
                if for_call:
                    await kernel.call("cover_variables", for_call)
                async for kind, content in kernel.execute(code, is_abandoned):
                    if event := event_of(kind, content):
                        yield event
                if for_call:
                    await kernel.call("uncover_variables")
            except KernelEnded as end:
                yield error_event("KernelEnded", f"{end}, and this context's variables are gone")

    async def _prepare(self, variables: dict[str, str]) -> Kernel:
        if self._is_removed:
            raise KernelEnded("the context was removed")
        if self._kernel is None or self._kernel.has_ended():
            self._close()
            try:
                self._kernel = Kernel(self.cwd, variables)
            except OSError as error:
                raise KernelEnded(f"the kernel cannot start: {error}") from error
            self._variables = variables
            await self._kernel.wait_until_ready()
        if self._has_snapshot_seed:
            await self._kernel.call("reseed")
            self._has_snapshot_seed = False
        if changed := dict(variables.items() - self._variables.items()):
            await self._kernel.call("set_variables", changed)
            self._variables = variables
        return self._kernel

    def _kill(self) -> None:
        if self._kernel:
            self._kernel.kill()

    def _close(self) -> None:
        if self._kernel:
            self._kernel.close()
            self._kernel = None
