"""Opens a guest's page by the link on stdin, and prints as JSON what it could do. Arguments: CHROMIUM SERVER_URL."""

import json
import sys

from playwright.sync_api import sync_playwright

ATTEMPTS = """async () => {
  const attempts = {
    origin: () => window.origin,
    storage: () => localStorage.getItem("token"),
    cookie: () => { document.cookie = "planted=2; Path=/"; return "set"; },
    worker: () => navigator.serviceWorker.register("data").then(() => "registered"),
    fetch: async () => (await fetch("data")).text(),
    socket: () => new Promise((resolve, reject) => {
      const socket = new WebSocket(new URL("socket", location.href).href.replace("https", "wss"));
      socket.onmessage = (event) => resolve(event.data);
      socket.onerror = reject;
    }),
  };
  const seen = {};
  for (const [name, attempt] of Object.entries(attempts)) {
    try { seen[name] = await attempt(); } catch (error) { seen[name] = error.name ?? "failed"; }
  }
  return seen;
}"""


def main() -> None:
    chromium, server = sys.argv[1:]
    # No name resolves, so the browser reaches nothing but the server's address.
    flags = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        page = browser.new_page(ignore_https_errors=True)
        page.set_default_timeout(180_000)
        page.goto(server + "/healthz")
        page.evaluate("localStorage.setItem('token', 'secret')")
        page.goto(sys.stdin.read() + "page")
        seen = page.evaluate(ATTEMPTS)
        page.goto(server + "/healthz")
        seen["server_cookies"] = page.evaluate("document.cookie")
    print(json.dumps(seen))


if __name__ == "__main__":
    main()
