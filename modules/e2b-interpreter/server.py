"""What the package e2b-code-interpreter calls, on port 49999. `space server` has checked the caller's token."""

import asyncio
import contextlib
import json
import os
import site
import uuid
from typing import Any, TypeVar

import tornado.iostream
import tornado.web
from contexts import Context
from events import Event
from kernel import KernelEnded
from variables import Variables

PORT = 49999
MOST_CONTEXTS = 32
LARGEST_REQUEST = 16 << 20
DEFAULT = "default"

T = TypeVar("T")


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Handler(tornado.web.RequestHandler):  # type: ignore[misc]
    def initialize(self, contexts: dict[str, Context], variables: Variables) -> None:
        self.contexts = contexts
        self.variables = variables

    def field(self, name: str, kind: type[T], default: T) -> T:
        try:
            body = json.loads(self.request.body or b"{}")
        except (ValueError, RecursionError) as error:
            raise Refusal(400, "the body is not JSON") from error
        if not isinstance(body, dict):
            raise Refusal(400, "the body is not a JSON object")
        value = body.get(name)
        if value is None:
            return default
        if not isinstance(value, kind):
            raise Refusal(400, f"{name} must be a {kind.__name__}")
        return value

    def check_language(self) -> None:
        if self.field("language", str, "python").lower() != "python":
            raise Refusal(400, "this interpreter runs Python only: run other languages with sandbox.commands.run()")

    def context(self, name: str) -> Context:
        if name not in self.contexts:
            raise Refusal(404, f"there is no context {name[:100]}")
        return self.contexts[name]

    def reply(self, value: object) -> None:
        self.set_header("Content-Type", "application/json")
        self.finish(json.dumps(value))

    def log_exception(self, kind: object, error: object, traceback: object) -> None:
        if not isinstance(error, Refusal):
            super().log_exception(kind, error, traceback)

    def write_error(self, status_code: int, **details: Any) -> None:
        error = details["exc_info"][1]
        self.set_status(error.status if isinstance(error, Refusal) else status_code)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(str(error).encode(errors="replace"))


class Health(Handler):
    def get(self) -> None:
        self.reply("OK")


class Execute(Handler):
    is_abandoned = False

    def on_connection_close(self) -> None:
        self.is_abandoned = True

    async def post(self) -> None:
        self.check_language()
        context = self.context(self.field("context_id", str, DEFAULT))
        code = self.field("code", str, "")
        for_call = self.field("env_vars", dict, {})
        for name, value in for_call.items():
            if not name or "=" in name or not isinstance(value, str) or "\0" in name + value:
                raise Refusal(400, "envs must map names with no = to text, and hold no NUL")
        try:
            code.encode()
        except UnicodeError as error:
            raise Refusal(400, "the code is not valid Unicode") from error
        variables = await self.variables.current()
        self.set_header("Content-Type", "application/x-ndjson")
        async for event in context.run(code, variables, for_call, lambda: self.is_abandoned):
            await self.send(event)
        await self.send({"type": "end_of_execution"})

    async def send(self, event: Event) -> None:
        if not self.is_abandoned:
            self.write(json.dumps(event, default=str) + "\n")
            with contextlib.suppress(tornado.iostream.StreamClosedError):
                await self.flush()


class Contexts(Handler):
    def get(self) -> None:
        self.reply([context.describe() for context in self.contexts.values()])

    async def post(self) -> None:
        self.check_language()
        cwd = os.path.join(os.getcwd(), self.field("cwd", str, os.getcwd()))
        if not os.path.isdir(cwd):
            raise Refusal(400, f"{cwd[:200]} is not a folder")
        if len(self.contexts) >= MOST_CONTEXTS:
            raise Refusal(429, f"this sandbox has {MOST_CONTEXTS} contexts: remove one")
        context = Context(str(uuid.uuid4()), cwd)
        self.contexts[context.name] = context
        try:
            await context.restart(await self.variables.current())
        except KernelEnded:
            self.contexts.pop(context.name, None)
            await context.remove()
            raise
        self.reply(context.describe())


class OneContext(Handler):
    async def delete(self, name: str) -> None:
        context = self.context(name)
        if name == DEFAULT:
            raise Refusal(400, "the default context cannot be removed: restart it instead")
        del self.contexts[name]
        await context.remove()


class Restart(Handler):
    async def post(self, name: str) -> None:
        await self.context(name).restart(await self.variables.current())


async def serve() -> None:
    # Python looks there only if the folder exists when it starts, and `pip install` may fill it later.
    os.makedirs(site.getusersitepackages(), exist_ok=True)
    default = Context(DEFAULT, os.getcwd())
    await default.warm_up()
    shared = {"contexts": {DEFAULT: default}, "variables": Variables()}
    routes = {
        "/health": Health,
        "/execute": Execute,
        "/contexts": Contexts,
        "/contexts/([^/]+)": OneContext,
        "/contexts/([^/]+)/restart": Restart,
    }
    application = tornado.web.Application([(path, handler, shared) for path, handler in routes.items()])
    application.listen(PORT, "127.0.0.1", max_body_size=LARGEST_REQUEST)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(serve())
