"""Types a password into each URL's form in Chromium, and prints the page that follows.

Usage: browser_login.py ROOT_CERTIFICATE PASSWORD URL...
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
from typing import Any

ROOT, PASSWORD, *URLS = sys.argv[1:]
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-pipe",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]


class Browser:
    """Speaks the DevTools protocol, on Chromium's descriptors 3 and 4."""

    def __init__(self, home: str) -> None:
        self.channel, theirs = socket.socketpair()
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4<&0 </dev/null', "sh", *FLAGS, f"--user-data-dir={home}/profile"],
            stdin=theirs,
            env={**os.environ, "HOME": home, "TMPDIR": home},
        )
        theirs.close()
        self.unread = b""
        self.loads = 0
        self.session: dict[str, str] = {}

    def receive(self) -> Any:
        while b"\0" not in self.unread:
            self.unread += self.channel.recv(65536) or sys.exit("Chromium has ended")
        text, _, self.unread = self.unread.partition(b"\0")
        message = json.loads(text)
        self.loads += message.get("method") == "Page.loadEventFired"
        return message

    def call(self, method: str, **parameters: object) -> Any:
        self.channel.sendall(json.dumps({"id": 1, "method": method, "params": parameters, **self.session}).encode())
        self.channel.sendall(b"\0")
        while "id" not in (message := self.receive()):
            pass
        return message["result"] if "result" in message else sys.exit(f"{method}: {message}")

    def evaluate(self, script: str) -> Any:
        return self.call("Runtime.evaluate", expression=script)["result"].get("value")

    def wait_for_page(self, loads_before: int) -> None:
        while self.loads == loads_before:
            self.receive()

    def log_in(self, url: str) -> str:
        loads = self.loads
        self.call("Page.navigate", url=url)
        self.wait_for_page(loads)
        if self.evaluate("document.forms[0].password.focus(), true"):
            self.call("Input.insertText", text=PASSWORD)
            loads = self.loads
            self.evaluate("document.querySelector('button').click()")
            self.wait_for_page(loads)
        return str(self.evaluate("document.body.innerText"))


def trust_root(home: str) -> None:
    store = f"{home}/.pki/nssdb"
    os.makedirs(store)
    subprocess.run(["certutil", "-d", f"sql:{store}", "-A", "-t", "C,,", "-n", "space", "-i", ROOT], check=True)


def main() -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        trust_root(home)
        browser = Browser(home)
        try:
            target = browser.call("Target.createTarget", url="about:blank")["targetId"]
            browser.session = browser.call("Target.attachToTarget", targetId=target, flatten=True)
            browser.call("Page.enable")
            browser.evaluate("document.readyState")
            for url in URLS:
                print("page:", browser.log_in(url), flush=True)
        finally:
            # Chromium ends when its pipe does.
            browser.channel.close()
            browser.process.wait()


main()
