"""Wrong credentials, bad bytes, and what space does not offer."""

import json
import os
import struct
import subprocess

import e2b
import httpx
from clients import PATIENCE, Case

START = json.dumps({"process": {"cmd": "/bin/true"}}).encode()


def space(*arguments):
    return subprocess.run([os.environ["SPACE"], *arguments], check=True, capture_output=True, text=True)


def frame(message, flags=0, length=None):
    return struct.pack(">BI", flags, len(message) if length is None else length) + message


class Refusals(Case):
    def post(self, path, body, kind):
        headers = {"X-Access-Token": self.box._envd_access_token, "Content-Type": kind}
        return httpx.post(os.environ["E2B_SANDBOX_URL"] + path, content=body, headers=headers, timeout=PATIENCE)

    def end_of_stream(self, body):
        reply = self.post("/process.Process/Start", body, "application/connect+json")
        self.assertEqual(reply.status_code, 200)
        left = reply.content
        while left[0] != 2:
            left = left[5 + struct.unpack(">I", left[1:5])[0] :]
        return json.loads(left[5:]).get("error", {}).get("code")

    def test_a_wrong_key_is_an_authentication_error(self):
        wrong = {"api_key": "e2b_" + "0" * 40}
        self.assertRaises(e2b.AuthenticationException, self.Sandbox.create, **wrong)
        self.assertRaises(e2b.AuthenticationException, self.Sandbox.connect, self.box.sandbox_id, **wrong)
        self.assertRaises(e2b.AuthenticationException, self.Sandbox.kill, self.box.sandbox_id, **wrong)
        self.assertTrue(self.box.is_running())

    def test_another_sandboxs_token_is_an_authentication_error(self):
        other = self.create()
        # A client of the first sandbox that holds the second's token.
        headers = {"E2b-Sandbox-Id": self.box.sandbox_id, "X-Access-Token": other._envd_access_token}
        forged = other._envd_access_token.replace(other.sandbox_id, self.box.sandbox_id)
        for sent in (headers, {**headers, "X-Access-Token": forged}):
            posing = e2b.Sandbox(
                sandbox_id=self.box.sandbox_id,
                sandbox_domain=None,
                envd_version=other._envd_version,
                envd_access_token=sent["X-Access-Token"],
                connection_config=e2b.ConnectionConfig(extra_sandbox_headers=sent, request_timeout=PATIENCE),
            )
            self.assertRaises(e2b.AuthenticationException, posing.files.read, "/etc/passwd")
            self.assertRaises(e2b.AuthenticationException, posing.files.list, "/")
            self.assertRaises(e2b.AuthenticationException, posing.commands.run, "true")

    def test_a_revoked_key_takes_its_access_tokens_and_signed_urls_with_it(self):
        made = space("e2b", "env", "--format", "json")
        key = json.loads(made.stdout)["E2B_API_KEY"]
        joined = self.Sandbox.connect(self.box.sandbox_id, api_key=key, request_timeout=PATIENCE)
        url = joined.download_url("/etc/group")
        self.assertEqual(httpx.get(url, timeout=PATIENCE).text, joined.files.read("/etc/group"))

        space("token", "revoke", made.stderr.split("new token ")[1].split()[0])
        self.assertRaises(e2b.AuthenticationException, joined.commands.run, "true")
        self.assertEqual(httpx.get(url, timeout=PATIENCE).status_code, 401)
        self.assertEqual(self.output("echo mine"), "mine\n")

    def test_a_key_has_its_tokens_role_and_fleets(self):
        def key(*flags):
            return space("token", "create", *flags).stdout.strip().replace("space_", "e2b_")

        reader, stranger = key("--role", "read"), key("--role", "run", "--fleet", "elsewhere")
        self.assertEqual(self.Sandbox.get_info(self.box.sandbox_id, api_key=reader).template_id, "base")
        with self.assertRaisesRegex(e2b.SandboxException, "needs the role run"):
            self.Sandbox.connect(self.box.sandbox_id, api_key=reader)
        self.assertRaises(e2b.SandboxNotFoundException, self.Sandbox.connect, self.box.sandbox_id, api_key=stranger)
        self.assertFalse(self.Sandbox.kill(self.box.sandbox_id, api_key=stranger))
        self.assertEqual(self.Sandbox.list(api_key=stranger).next_items(), [])
        with self.assertRaisesRegex(e2b.SandboxException, "has no pool"):
            self.Sandbox.create(api_key=stranger)

    def test_a_malformed_or_oversized_frame_ends_its_stream_with_connects_error(self):
        self.assertIsNone(self.end_of_stream(frame(START)))
        for body in (b"", b"\0\0", frame(START)[:-1], frame(START, flags=1), frame(b"{"), frame(b"[]"), frame(b"{}")):
            self.assertEqual(self.end_of_stream(body), "invalid_argument", body)
        self.assertEqual(self.end_of_stream(frame(START, length=0xFFFFFFFF)), "resource_exhausted")
        with self.assertRaisesRegex(e2b.RateLimitException, "over the limit"):
            self.output("true", envs={"BIG": "x" * (5 << 20)})

    def test_a_malformed_call_or_upload_is_an_invalid_argument_and_writes_nothing(self):
        for body in (b"", b"{", b'{"path": 1}', b'{"path": "a\\u0000"}'):
            reply = self.post("/filesystem.Filesystem/Stat", body, "application/json")
            self.assertEqual((reply.status_code, reply.json()["code"]), (400, "invalid_argument"), body)
        cut_short = b'--b\r\nContent-Disposition: form-data; name="file"; filename="half"\r\n\r\nsome of it'
        self.assertEqual(self.post("/files", cut_short, "multipart/form-data; boundary=b").json()["code"], 400)
        self.assertFalse(self.box.files.exists("half"))

    def test_what_is_not_offered_says_what_to_do_instead(self):
        with self.assertRaisesRegex(e2b.BuildException, "declare a template and a pool in the manifest"):
            e2b.Template.build(e2b.Template().from_image("debian"), "mine")
        with self.assertRaisesRegex(Exception, "space has no volumes; write the files"):
            e2b.Volume.create("mine")
        with self.assertRaisesRegex(e2b.SandboxException, "does not offer the option volumeMounts; write the files"):
            self.create(volume_mounts={"/mnt": "mine"})
        with self.assertRaisesRegex(e2b.SandboxException, "template 'mine' not found.*the pools base"):
            self.create("mine")
        with self.assertRaisesRegex(e2b.SandboxException, "from 1 second to 30 days"):
            self.create(timeout=10**9)
        self.assertEqual((e2b.Template.exists("base"), e2b.Template.exists("mine")), (True, False))
