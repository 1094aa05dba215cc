"""Lets one test drive both of the SDK's clients. The environment names the server."""

import asyncio
import inspect
import os
import threading
import time
import unittest

import e2b

assert os.environ["E2B_DOMAIN"].split(":")[0].endswith((".test", ".invalid"))
PATIENCE = 600
IS_NEWEST = hasattr(e2b.Sandbox, "fork")
LOOP = asyncio.new_event_loop()
threading.Thread(target=LOOP.run_forever, daemon=True).start()


class Awaited:
    """An object of the async client, whose calls return once they have ended."""

    def __init__(self, target):
        self._target = target

    def __getattr__(self, name):
        return wrapped(getattr(self._target, name))

    def __call__(self, *arguments, **options):
        async def call():
            result = self._target(*arguments, **options)
            return await result if inspect.isawaitable(result) else result

        return wrapped(asyncio.run_coroutine_threadsafe(call(), LOOP).result())


def wrapped(value):
    if isinstance(value, list):
        return [wrapped(item) for item in value]
    return Awaited(value) if callable(value) or type(value).__module__.startswith("e2b.sandbox_async") else value


class Case(unittest.TestCase):
    is_async = os.environ.get("CLIENT") == "async"
    Sandbox = Awaited(e2b.AsyncSandbox) if is_async else e2b.Sandbox

    @classmethod
    def setUpClass(cls):
        cls.box = cls.Sandbox.create(timeout=3600, envs={"WORD": "caller's"}, request_timeout=PATIENCE)
        cls.addClassCleanup(cls.box.kill)

    def create(self, *template, **options):
        box = self.Sandbox.create(*template, **{"timeout": 3600, "request_timeout": PATIENCE, **options})
        self.addCleanup(box.kill)
        return box

    def output(self, script, box=None, **options):
        return (box or self.box).commands.run(script, timeout=PATIENCE, **options).stdout

    def wait_until(self, condition):
        end = time.monotonic() + PATIENCE
        while not condition():
            self.assertLess(time.monotonic(), end)
            time.sleep(0.1)
