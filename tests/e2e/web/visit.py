"""Uses the web page in Chromium, and prints as JSON what each step showed.

Usage: visit.py URL FOLDER_FOR_SCREENSHOTS, with the tokens in READ_TOKEN and POOL_TOKEN.
"""

import json
import os
import shutil
import sys

from playwright.sync_api import sync_playwright

URL, SHOTS = sys.argv[1:]
# No name resolves, so the browser can reach nothing but the server.
FLAGS = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
seen = {"requests": [], "faults": []}

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
    page = browser.new_page(ignore_https_errors=True, viewport={"width": 1280, "height": 800})
    page.set_default_timeout(120_000)
    page.on("request", lambda request: seen["requests"].append(f"{request.method} {request.url}"))
    page.on("pageerror", lambda error: seen["faults"].append(str(error)))
    page.on("console", lambda line: "status of 401" in line.text or seen["faults"].append(line.text))

    def note(step, selector):
        page.wait_for_selector(selector)
        seen[step] = page.inner_text("body")
        page.screenshot(path=f"{SHOTS}/{step}.png", full_page=True)

    def sign_in(token):
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")

    page.goto(URL)
    sign_in("wrong")
    note("refused", "[role=alert]:not(:empty)")
    sign_in(f" {os.environ['READ_TOKEN']} ")
    note("home", "table")
    page.get_by_role("link", name="test").first.click()
    note("overview", "svg .box")
    seen["edges"] = page.locator("svg .arrow").count()
    for tab in ("Sandboxes", "Drift", "History", "Refusals"):
        page.get_by_role("link", name=tab).click()
        note(tab.lower(), f"[aria-current]:text('{tab}')")

    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 400, "height": 800})
    page.goto(f"{URL}/#/test/sandboxes")
    page.reload()
    note("narrow", "table")
    seen["page_width"] = page.evaluate("document.documentElement.scrollWidth")
    seen["markup"] = page.locator("main img, main b").count()

    page.get_by_role("button", name="Sign out").click()
    sign_in(os.environ["POOL_TOKEN"])
    note("for_pool", "table")
    browser.close()

print(json.dumps(seen))
