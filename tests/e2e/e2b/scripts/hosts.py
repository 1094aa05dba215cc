"""What a user of get_host() does. The environment names the server, which has a domain."""

import os
import time
import unittest

import httpx
from e2b import Sandbox

assert os.environ["E2B_DOMAIN"].split(":")[0].endswith((".test", ".invalid"))
PATIENCE = 600
TOKEN = "E2B-Traffic-Access-Token"

# Answers with the request's head, and echoes after an upgrade.
SITE = r"""
import socketserver
class Site(socketserver.BaseRequestHandler):
    def handle(self):
        head = b""
        while b"\r\n\r\n" not in head:
            head += self.request.recv(1)
        if b"Upgrade: websocket" in head:
            self.request.sendall(b"HTTP/1.1 101 Yes\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
            self.request.sendall(self.request.recv(1).upper())
        else:
            cookies = b"Set-Cookie: own=1\r\nSet-Cookie: wide=1; Domain=sandboxes.test\r\n"
            self.request.sendall(b"HTTP/1.1 200 OK\r\n" + cookies + b"\r\n" + head)
socketserver.ThreadingTCPServer(("127.0.0.1", 8000), Site).serve_forever()
"""


def get(box, path="/", headers=None, port=8000):
    return httpx.get(f"https://{box.get_host(port)}{path}", headers=headers, timeout=PATIENCE)


class Hosts(unittest.TestCase):
    def serve(self, **options):
        box = Sandbox.create(timeout=3600, request_timeout=PATIENCE, **options)
        self.addCleanup(box.kill)
        box.files.write("site_.py", SITE)
        box.commands.run("python3 site_.py", background=True, timeout=0)
        end = time.monotonic() + PATIENCE
        while get(box, headers={TOKEN: box.traffic_access_token}).status_code == 502:
            self.assertLess(time.monotonic(), end)
            time.sleep(0.2)
        return box

    def test_base_has_its_programs_and_its_account(self):
        box = Sandbox.create(timeout=3600, request_timeout=PATIENCE)
        self.addCleanup(box.kill)
        script = "whoami; pwd; sudo whoami; python -c 'print(6 * 7)'; node -p '6 * 7'; git --version | cut -c1-3"
        self.assertEqual(box.commands.run(script, timeout=0).stdout, "user\n/home/user\nroot\n42\n42\ngit\n")

    def test_a_port_is_public_and_has_an_origin_of_its_own(self):
        box = self.serve()
        reply = get(box, "/v1/sandboxes?a=%2F", {"Authorization": "Basic bWU6", "Cookie": "own=1"})
        for line in ("GET /v1/sandboxes?a=%2F ", f"Host: {box.get_host(8000)}", "Authorization: Basic", "Cookie: own"):
            self.assertIn(line, reply.text)
        self.assertEqual(reply.headers.get_list("Set-Cookie"), ["own=1"])
        self.assertNotIn("Content-Security-Policy", reply.headers)

        upgrade = {"Connection": "Upgrade", "Upgrade": "websocket"}
        with httpx.stream("GET", f"https://{box.get_host(8000)}", headers=upgrade, timeout=PATIENCE) as switched:
            self.assertEqual(switched.status_code, 101)
            switched.extensions["network_stream"].write(b"a")
            self.assertEqual(switched.extensions["network_stream"].read(1, PATIENCE), b"A")

        self.assertEqual(get(box, port=8001).status_code, 502)
        self.assertEqual(get(box, headers={"Host": "8000.sandboxes.test"}).status_code, 400)
        box.pause(request_timeout=PATIENCE)
        self.assertEqual(get(box).status_code, 502)
        box.kill()
        self.assertEqual(get(box).json()["code"], 502)

    def test_a_private_port_takes_its_own_token_and_may_be_masked(self):
        box = self.serve(
            network={"allow_public_traffic": False, "mask_request_host": "inner.test:${PORT}"},
            lifecycle={"on_timeout": "pause", "auto_resume": True},
        )
        other = Sandbox.create(request_timeout=PATIENCE)
        other.kill()
        box.pause(request_timeout=PATIENCE)

        for headers in ({}, {TOKEN: other.traffic_access_token}):
            self.assertEqual(get(box, headers=headers).status_code, 403)
        self.assertEqual(box.get_info().state, "paused")

        reply = get(box, headers={TOKEN: box.traffic_access_token})
        self.assertIn("Host: inner.test:8000\r\n", reply.text)
        self.assertNotIn(box.traffic_access_token, reply.text)
