"""What a user of e2b-code-interpreter does. The environment names the server, and the pool has POOL_WORD set."""

import asyncio
import base64
import os
import unittest

import httpx
from e2b import NotFoundException, SandboxException, TimeoutException
from e2b_code_interpreter import AsyncSandbox, Context, Sandbox

assert os.environ["E2B_DOMAIN"].split(":")[0].endswith((".test", ".invalid"))
PATIENCE = 600
DRAW = "import random, numpy; (random.random(), numpy.random.random())"


class RunCode(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.box = Sandbox.create(timeout=3600, envs={"WORD": "caller's"}, request_timeout=PATIENCE)
        cls.addClassCleanup(cls.box.kill)

    def text(self, code, **options):
        execution = self.box.run_code(code, **options)
        self.assertIsNone(execution.error)
        return execution.text

    def test_variables_last_between_calls(self):
        first = self.box.run_code("x = 41")
        second = self.box.run_code("x + 1")
        self.assertEqual((first.results, second.text), ([], "42"))
        self.assertEqual(second.execution_count, first.execution_count + 1)

    def test_output_comes_while_the_code_runs(self):
        code = """
import os, sys, time
print("é", flush=True)
while not os.path.exists("seen"): time.sleep(0.05)
print("second", file=sys.stderr)
"""
        execution = self.box.run_code(code, on_stdout=lambda _: self.box.files.write("seen", ""))
        self.assertEqual(("".join(execution.logs.stdout), "".join(execution.logs.stderr)), ("é\n", "second\n"))

    def test_a_plot_comes_as_an_image(self):
        execution = self.box.run_code("import matplotlib.pyplot as plt; plt.bar(['a', 'b'], [1, 2]); plt.show()")
        (plot,) = execution.results
        self.assertTrue(base64.b64decode(plot.png, validate=True).startswith(b"\x89PNG\r\n"))
        self.assertFalse(plot.is_main_result)

    def test_values_come_in_richer_forms_too(self):
        (table,) = self.box.run_code("import pandas; pandas.DataFrame({'a': [1, 2], 'b': ['x', None]})").results
        self.assertEqual(table.data, {"a": [1, 2], "b": ["x", None]})
        self.assertIn("<table", table.html)
        self.assertEqual(self.box.run_code("{'a': [1, None]}").results[0].json, {"a": [1, None]})
        self.assertEqual(self.box.run_code("[object]").results[0].formats(), ["text"])

    def test_an_error_is_described_and_loses_nothing(self):
        error = self.box.run_code("kept = 1; 1 / 0").error
        self.assertEqual((error.name, error.value), ("ZeroDivisionError", "division by zero"))
        self.assertIn("kept = 1; 1 / 0", error.traceback)
        self.assertEqual(self.text("kept"), "1")

    def test_the_kernel_has_the_variables_of_pool_sandbox_and_call(self):
        show = "import os; ' '.join(os.getenv(name, '-') for name in ('POOL_WORD', 'WORD', 'ONCE'))"
        self.assertEqual(self.text(show, envs={"WORD": "call's", "ONCE": "1"}), '''"pool's call's 1"''')
        self.assertEqual(self.text(show), '''"pool's caller's -"''')

    def test_a_time_out_interrupts_the_code(self):
        self.text("before = 7")
        with self.assertRaises(TimeoutException):
            self.box.run_code("import time; time.sleep(10000)", timeout=3)
        self.assertEqual(self.text("before"), "7")

    def test_a_context_has_a_kernel_of_its_own(self):
        self.text("only_default = 1")
        context = self.box.create_code_context(cwd="/tmp", request_timeout=PATIENCE)
        self.assertEqual(
            self.text("import os; os.getcwd() + os.environ['WORD']", context=context), '''"/tmpcaller's"'''
        )
        self.assertEqual(self.box.run_code("only_default", context=context).error.name, "NameError")
        self.assertEqual([listed.id for listed in self.box.list_code_contexts()], ["default", context.id])

        self.box.restart_code_context(context)
        self.assertEqual(self.box.run_code("os", context=context).error.name, "NameError")
        self.assertEqual(self.box.run_code("import os; os._exit(3)", context=context).error.name, "KernelEnded")
        self.assertEqual(self.text("1 + 1", context=context), "2")

        self.box.remove_code_context(context)
        with self.assertRaises(NotFoundException):
            self.box.run_code("1", context=context)

    def test_mistakes_are_refused_with_their_cause(self):
        with self.assertRaisesRegex(SandboxException, "Python only"):
            self.box.run_code("1", language="r")
        with self.assertRaisesRegex(SandboxException, "/nowhere is not a folder"):
            self.box.create_code_context(cwd="/nowhere")
        with self.assertRaisesRegex(SandboxException, "envs must"):
            self.box.run_code("1", envs={"A=B": "c"})
        with self.assertRaisesRegex(SandboxException, "restart it instead"):
            self.box.remove_code_context(Context("default", "python", "/"))

    def test_sandboxes_share_a_warm_kernel_and_no_random_numbers(self):
        async def first_call():
            box = await AsyncSandbox.create(request_timeout=PATIENCE)
            try:
                warm = await box.run_code("import os, sys; os.getpid(), 'pandas' in sys.modules")
                return warm.text, *(await box.run_code(DRAW)).text.split(",")
            finally:
                await box.kill()

        one, other = asyncio.run(first_call()), asyncio.run(first_call())
        self.assertEqual(one[0], other[0])
        self.assertIn("True", one[0])
        self.assertNotEqual(one[1], other[1])
        self.assertNotEqual(one[2], other[2])

    def test_variables_last_through_a_pause(self):
        self.text("paused = 'kept'")
        self.box.pause(request_timeout=PATIENCE)
        with self.assertRaises(TimeoutException):
            self.box.run_code("paused")
        self.box.connect(timeout=3600, request_timeout=PATIENCE)
        self.assertEqual(self.text("paused"), "'kept'")

    def test_running_code_takes_the_sandboxs_own_token(self):
        other = Sandbox.create(request_timeout=PATIENCE)
        self.addCleanup(other.kill)
        tokens = {"X-Access-Token": other._envd_access_token, "E2B-Traffic-Access-Token": other.traffic_access_token}
        for headers in ({}, tokens):
            headers = {"E2b-Sandbox-Id": self.box.sandbox_id, **headers}
            reply = httpx.post(
                f"{self.box._jupyter_url}/execute", json={"code": "1"}, headers=headers, timeout=PATIENCE
            )
            self.assertEqual(reply.status_code, 403)
