"""Runs each command that prints JSON, and calls the API, on real VMs. A step's name stays for good."""

import json
import os
import re
import signal
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from tests.compat import scene
from tests.compat.relay import relayed
from tests.compat.scene import AWAKE
from tests.kit.stack import Stack, wait_until


class Tour:
    def __init__(self, stack: Stack) -> None:
        self.stack = stack
        self.replies: dict[str, Any] = {}
        # What stands for each {name} in a step.
        self.names = {"fleet": "example"}

    def note(self, step: str, outcome: str, reply: Any) -> Any:
        assert step not in self.replies, f"{step} comes twice"
        self.replies[step] = {"outcome": outcome, "reply": reply}
        return reply

    def command(self, words: str, code: int = 0) -> Any:
        words, _, remark = words.partition(" # ")
        finished = self.stack.attempt(*words.format(**self.names).split(), "--format", "json")
        assert finished.returncode == code, f"space {words} gave {finished.returncode}\n{finished.stderr}"
        return self.note(f"space {words} # {remark}".rstrip(" #"), f"exit {code}", json.loads(finished.stdout))

    def call(self, step: str, body: Any = None, fails: bool = False, **headers: str) -> Any:
        method, target, *_ = step.format(**self.names).split()
        status, reply = self.stack.send(method, target, body, **headers)
        assert (status >= 300) == fails, f"{step} answered {status}: {reply}"
        return self.note(step, f"status {status}", reply)

    @contextmanager
    def stream(self, step: str, body: Any = None) -> Iterator[None]:
        """Notes one event of each name. The block runs once the first has come, and must end the stream."""
        method, target, *_ = step.format(**self.names).split()
        headers = {"Authorization": f"Bearer {self.stack.token}", "Content-Type": "application/json"}
        with closing(self.stack.connect()) as connection:
            connection.request(method, target, body and json.dumps(body), headers)
            reply = connection.getresponse()
            assert reply.status == 200, f"{step} answered {reply.status}"
            text = reply.readline()
            yield
            text += reply.read()
        events = {}
        for block in text.decode().split("\n\n"):
            if event := dict(re.findall(r"^(\w+): (.*)", block, flags=re.M)):
                # Output is cut short, to keep the fixture small.
                data = json.loads(re.sub(r'("base64":"[^"]{16})[^"]*', r"\1", event["data"]))
                events[event["event"]] = event | {"data": data}
        self.note(step, "status 200", events)

    def commands(self, *steps: str) -> None:
        for step in steps:
            self.command(step)

    def gets(self, *targets: str) -> None:
        for target in targets:
            self.call(f"GET {target}")

    def fleet(self) -> None:
        awake = " ".join(AWAKE)
        self.commands("validate", "operator check", f"plan {awake}", f"apply --auto-approve {awake}")
        self.command("plan --var hosts=[a.example.com] --replace sandbox.dev --fail-on widen,destroy", code=3)
        self.command("plan --detailed-exitcode --destroy", code=2)
        self.command("drift", code=2)
        self.commands("ls", "show", "show sandbox.dev", "state list", "state show pool.spare", "output", "fleet ls")
        self.commands("history", "history 1", "history 0 1", "explain sandbox.dev https://secure.test/plain")
        self.commands("local status", "operator show", "credential ls", "ca show", "ca rotate")
        self.gets("/healthz", "/readyz", "/v1/caller", "/v1/fleets", "/v1/pools", "/v1/views/fleets")
        self.gets(*("/v1/fleets/{fleet}" + rest for rest in ("", "/footing", "/outputs", "/revisions", "/sandboxes")))

    def tokens(self) -> None:
        self.commands("token create --role run --fleet example --pool spare", "token ls", "e2b env")
        self.names["token"] = self.call("POST /v1/tokens", {"role": "read", "fleets": ["example"]})["id"]
        self.gets("/v1/tokens")
        self.call("DELETE /v1/tokens/{token}")

    def guest(self) -> None:
        scene.in_guest(self.stack, "sandbox.dev", "! wget -q http://refused.test/")
        self.commands("audit", "egress log")
        self.gets("/v1/fleets/{fleet}/refusals")
        self.names["dev"] = self.stack.sandbox("sandbox.dev")["id"]
        dev = "/v1/sandboxes/{dev}"
        self.call(f"POST {dev}/commands", {"argv": ["/dev/shm/busybox", "echo", "hello"]})
        waiting = {"argv": ["/dev/shm/busybox", "cat"], "background": True, "stdin": True, "tag": "cat"}
        self.names["command"] = self.call(f"POST {dev}/commands # in the background", waiting)["id"]
        self.call(f"POST {dev}/commands/{{command}}/stdin", b"hello")
        self.call(f"POST {dev}/commands/{{command}}/kill")
        self.call(f"PUT {dev}/files?path=/a", b"hello")
        self.call(f"POST {dev}/files/mkdir", {"path": "/b"})
        self.call(f"POST {dev}/files/move", {"from": "/a", "to": "/b/a"})
        self.gets(*(dev + rest for rest in ("", "/commands", "/commands/{command}")))
        self.gets(f"{dev}/files/list?path=/b", f"{dev}/files/stat?path=/b/a")
        self.call(f"DELETE {dev}/files?path=/b/a")
        self.call(f"POST {dev}/ports/80/links")
        self.call(f"POST {dev}/pause", fails=True)

    def streams(self) -> None:
        dev = "/v1/sandboxes/{dev}".format(**self.names)
        talker = {"argv": ["/dev/shm/busybox", "sh", "-c", "echo out; echo err >&2"], "stream": True}
        with self.stream("POST /v1/sandboxes/{dev}/commands # as a stream", talker):
            pass
        # More than a command's window holds.
        flood = {"argv": ["/dev/shm/busybox", "head", "-c", "1100000", "/dev/zero"], "background": True}
        self.names["command"] = self.stack.call("POST", f"{dev}/commands", flood)["id"]
        wait_until("it has ended", lambda: self.stack.call("GET", f"{dev}/commands/{self.names['command']}")["exit"])
        with self.stream("GET /v1/sandboxes/{dev}/commands/{command}/events"):
            pass
        with self.stream("GET /v1/sandboxes/{dev}/files/watch?path=/b"):
            changes = "echo a >/b/a; $0 chmod 600 /b/a; $0 mv /b/a /b/c; $0 rm /b/c; $0 rmdir /b"
            argv = ["/dev/shm/busybox", "sh", "-c", changes, "/dev/shm/busybox"]
            self.stack.call("POST", f"{dev}/commands", {"argv": argv})

    def claims(self) -> None:
        wanted = {"fleet": "example", "pool": "spare", "labels": {"team": "web"}, "egress": {"deny": ["a.test"]}}
        self.names["claim"] = self.call("POST /v1/sandboxes", wanted)["id"]
        claim = "/v1/sandboxes/{claim}"
        self.gets(claim, "/v1/sandboxes")
        self.call(f"POST {claim}/extend", {"ttl_seconds": 3600})
        self.call(f"POST {claim}/pause")
        self.names["operation"] = self.call(f"POST {claim}/resume", Prefer="respond-async")["id"]
        self.gets("/v1/operations/{operation}?wait_seconds=60")

        self.names["snapshot"] = self.call(f"POST {claim}/snapshots", {"kind": "checkpoint", "name": "a"})["id"]
        self.call(f"POST {claim}/restore", {"snapshot_id": self.names["snapshot"]})
        self.call("POST /v1/snapshots/{snapshot}/fork", {"ttl_seconds": 3600})
        self.commands("snapshot create sandbox.dev --name b", "snapshot fork {snapshot}", "snapshot ls")
        self.gets("/v1/snapshots", "/v1/snapshots/{snapshot}")
        self.call("DELETE /v1/snapshots/{snapshot}")

        for change in ("suspend", "wake", "backup", "backup/restore"):
            self.call(f"POST {claim}/{change}")
        self.gets(f"{claim}/backup")
        self.call(f"DELETE {claim}")
        for words in ("suspend", "wake", "backup create", "backup show", "backup restore"):
            self.command(f"{words} sandbox.defaults")
        self.command("key ls")

    def teams(self) -> None:
        """What a team does with no account on the host."""
        self.command("claim spare")
        version = self.command("version")
        version["commit"] = version["commit"] or "of a build outside git"
        self.gets("/v1/fleets/{fleet}/credentials")
        export = "/v1/fleets/{fleet}/audit?format=json"
        self.note(f"GET {export}", "status 200", json.loads(self.stack.call("GET", export.format(**self.names))))
        self.call("POST /v1/fleets/{fleet}/credentials", {"action": "set", "name": "plain", "value": "a-later-value"})

    def drift(self) -> None:
        os.kill(self.stack.sandbox("sandbox.dev")["pid"], signal.SIGKILL)
        wait_until("the VM is dead", lambda: self.stack.sandbox("sandbox.dev")["state"] == "dead")
        self.command(f"drift {' '.join(AWAKE)} # with a dead VM", code=2)
        self.command("show sandbox.dev # with a dead VM")
        self.gets("/v1/fleets/{fleet}/drift")

    def runs(self) -> None:
        """What a remote command and the server say, but for the manifest, which is as in a saved plan."""
        with relayed(self.stack) as exchanges:
            assert self.stack.attempt("drift", *AWAKE).returncode == 2
            self.stack.space("plan", *AWAKE)
            self.stack.space("apply", "--auto-approve", *AWAKE)
        for run in ("drift", "plan", "apply"):
            own = [each for each in exchanges if each.target == f"/v1/fleets/example/{run}"]
            lines = [json.loads(line) for each in own for line in each.reply.splitlines()]
            # These come only if a step takes its time.
            events = {line["type"]: line for line in lines if line["type"] not in ("heartbeat", "progressed")}
            request = json.loads(own[-1].request) | {"manifest": {}}
            self.note(f"POST /v1/fleets/{{fleet}}/{run}", "status 200", {"request": request, "events": events})

    def nodes(self) -> None:
        agent = scene.join_node(self.stack)
        self.commands("node token", "node token ls", "node ls", "node cordon joined", "node drain joined")
        self.names["token"] = self.call("POST /v1/join-tokens", {"labels": {"zone": "b"}})["entry"]["id"]
        self.gets("/v1/join-tokens", "/v1/nodes", "/v1/nodes/joined/drain")
        self.call("DELETE /v1/join-tokens/{token}")
        self.command("node uncordon joined")
        for change in ("cordon", "drain", "uncordon"):
            self.call(f"POST /v1/nodes/joined/{change}", {} if change == "drain" else None)
        self.call("DELETE /v1/nodes/joined")
        self.commands("node rm joined", "failover ls")
        self.gets("/v1/nodes/joined/removal", "/v1/failovers", "/v1/fleets/{fleet}/mends")
        agent.terminate()


def replies_of(stack: Stack) -> dict[str, Any]:
    """Each step's exit code or status, and its JSON."""
    scene.lay_out(stack)
    tour = Tour(stack)
    for part in (tour.fleet, tour.tokens, tour.guest, tour.streams, tour.claims, tour.teams, tour.drift, tour.runs):
        part()
    if scene.has_nodes(stack):
        tour.nodes()
    tour.command("destroy --auto-approve")
    # The rest of it describes the machine.
    doctor = json.loads(stack.attempt("doctor", "--format", "json").stdout)
    tour.note("space doctor", "any", doctor | {"checks": doctor["checks"][:1]})
    return tour.replies
