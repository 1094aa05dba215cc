"""Thousands of claims on a simulated node, where a leak of a few bytes in each would show. Takes the program."""

import json
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from tests.kit.stack import Stack, wait_until
from tests.soak import census, heap
from tests.soak.soak import open_stack

CLIENTS = 16
MORE_IN_USE = 48 << 10
MORE_RESIDENT = 1 << 20


def cycle(stack: Stack, times: int) -> None:
    with closing(stack.connect()) as connection:

        def call(method: str, target: str, body: str | None = None) -> bytes:
            headers = {"Authorization": f"Bearer {stack.token}", "Idempotency-Key": uuid.uuid4().hex}
            connection.request(method, target, body, headers)
            reply = connection.getresponse()
            assert reply.status < 300, reply.read()
            return reply.read()

        for _ in range(times):
            owner = {"OWNER": uuid.uuid4().hex}
            wanted = json.dumps({"fleet": "soak", "pool": "agents", "env": owner, "labels": owner})
            call("DELETE", "/v1/sandboxes/" + json.loads(call("POST", "/v1/sandboxes", wanted))["id"])


def burst(stack: Stack, times: int) -> None:
    with ThreadPoolExecutor(CLIENTS) as threads:
        list(threads.map(cycle, [stack] * CLIENTS, [times] * CLIENTS))
    wait_until("the tombstones have gone", lambda: "claim-" not in (stack.data / "records.jsonl").read_text())


def holdings() -> dict[str, census.Holdings]:
    return {role: census.of_process(pid) for role, pid in sorted(census.services().items())}


def is_back_at(before: dict[str, census.Holdings]) -> bool:
    now = holdings()
    print(*(f"{role}: {held}" for role, held in now.items()), sep="\n")
    return all(
        heap.size_of(now[role].blocks) <= heap.size_of(held.blocks) + MORE_IN_USE
        and now[role].resident - now[role].spare <= held.resident - held.spare + MORE_RESIDENT
        and not census.leaked_holdings(held, now[role])
        for role, held in before.items()
    )


def main() -> None:
    stack = open_stack(Path(sys.argv[1]))
    stack.environment["SPACE_ACCEL"] = "none"
    fleet = {"templates": {"base": {"from": {"builtin": "busybox"}}}, "pools": {"agents": {"template": "base"}}}
    (stack.fleet / "fleet.yaml").write_text(json.dumps({"version": 1, "fleet": "soak", **fleet}))
    stack.space("apply", "--auto-approve")
    stack.token = stack.space("token", "create", "--role", "run").strip()
    burst(stack, 12)
    before = holdings()
    assert set(before) == {"agent", "server"}
    is_back_at(before)
    burst(stack, 188)
    wait_until("the memory has been given back", lambda: is_back_at(before), pause=10)


if __name__ == "__main__":
    main()
