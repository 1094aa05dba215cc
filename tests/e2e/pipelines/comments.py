"""A stand-in on loopback for the comments of GitHub's pull request 7 and the notes of GitLab's merge request 7."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

TOKEN = "the-comment-token"
BOT = {"login": "github-actions[bot]", "id": 41}
GITHUB = "/repos/acme/fleets/issues"
GITLAB = "/projects/5/merge_requests/7/notes"
LISTS = (f"{GITHUB}/7/comments", GITLAB)
EDITS = (("PATCH", f"{GITHUB}/comments"), ("PUT", GITLAB))
LONGEST_BODY = 65536


def by_strangers():
    """More than a page of them, which imitate ours."""
    stranger = {"login": "mallory", "id": 66}
    body = "<!-- space plan: fleets/staging -->\nNo changes."
    return [{"id": number, "body": body, "user": stranger, "author": stranger} for number in range(120)]


def answer(comments, method, target, body):
    url = urlsplit(target)
    if (method, url.path) == ("GET", "/user"):
        return 200, BOT
    if method == "GET" and url.path in LISTS:
        query = parse_qs(url.query)
        size, page = min(int(query["per_page"][0]), 100), int(query["page"][0])
        return 200, comments[(page - 1) * size : page * size]
    if not 0 < len(body.get("body", "")) <= LONGEST_BODY:
        return 422, {}
    if method == "POST" and url.path in LISTS:
        comments.append({"id": len(comments), "body": body["body"], "user": BOT, "author": BOT})
        return 201, comments[-1]
    folder, _, number = url.path.rpartition("/")
    if (method, folder) in EDITS and comments[int(number)]["user"] == BOT:
        comments[int(number)]["body"] = body["body"]
        return 200, comments[int(number)]
    return 404, {}


def serve(comments):
    """Returns its URL."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
            known = self.headers["Authorization"] == f"Bearer {TOKEN}" or self.headers["PRIVATE-TOKEN"] == TOKEN
            status, reply = answer(comments, self.command, self.path, body) if known else (401, {})
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        do_GET = do_POST = do_PATCH = do_PUT = respond

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"
