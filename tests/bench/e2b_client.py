"""Times Sandbox.create() and the native call in turn, each from a full pool. Usage: e2b_client.py URL CA ROUNDS"""

import json
import os
import ssl
import sys
import time
from importlib.metadata import version

import httpx
from e2b import Sandbox

url, ca, rounds = sys.argv[1:]
token = os.environ["E2B_API_KEY"].replace("e2b_", "space_")
api = httpx.Client(
    base_url=url,
    headers={"Authorization": f"Bearer {token}"},
    verify=ssl.create_default_context(cafile=ca),
    timeout=600,
)


def native():
    return api.post("/v1/sandboxes", json={"fleet": "bench", "pool": "agents"}).raise_for_status().json()["id"]


def sdk():
    return Sandbox.create("agents").sandbox_id


def microseconds(create):
    while (pool := api.get("/v1/pools").json()["items"][0])["ready"] < pool["warm"]["min"]:
        time.sleep(0.1)
    start = time.perf_counter_ns()
    path = f"/v1/sandboxes/{create()}"
    taken = (time.perf_counter_ns() - start) // 1000
    assert api.get(path).json()["warm"]
    api.delete(path).raise_for_status()
    return taken


times = {"native": [], "sdk": []}
for _ in range(int(rounds)):
    for create in (native, sdk):
        times[create.__name__].append(microseconds(create))
print(json.dumps({"version": version("e2b"), **times}))
