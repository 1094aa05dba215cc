"""Checks each #include against the rooms: dependencies point down, and heavy libraries stay out of headers."""

import re
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

INCLUDE = re.compile(r'^\s*#\s*include\s*(["<])([^">]+)[">]', re.MULTILINE)

AGENT_ENTRY_POINTS = (
    "agent/api/agent.hpp",
    "agent/api/power_off.hpp",
    "agent/gateway/gateway.hpp",
    "agent/lease/watchdog.hpp",
    "agent/firecracker/setup/",
)
SERVER_ENTRY_POINTS = ("server/api/server.hpp", "server/e2b/", "server/runtime/", "server/client/")
BELOW_PROVIDERS = ("agent/wire/", "guest/protocol/", "support/")
ENGINE = ("planner/manifest/", "planner/diff/", "planner/graph/", "planner/apply/", "planner/state/")

# The first prefix that a file matches says what it may include.
MAY_INCLUDE: list[tuple[tuple[str, ...], tuple[str, ...]]] = [
    (("tests/",), ("",)),
    (("cli/",), ("cli/", *SERVER_ENTRY_POINTS, "planner/", "providers/", *AGENT_ENTRY_POINTS, *BELOW_PROVIDERS)),
    (("server/e2b/",), ("server/e2b/", "server/api/", "server/runtime/", "planner/", *BELOW_PROVIDERS)),
    (("server/api/",), ("server/api/", "server/runtime/", "server/web/", "planner/", "providers/", *BELOW_PROVIDERS)),
    (("server/runtime/",), ("server/runtime/", "planner/", "providers/", *BELOW_PROVIDERS)),
    (("server/client/",), ("server/client/", "planner/", "providers/", *BELOW_PROVIDERS)),
    (("server/web/",), ("server/web/", "support/")),
    (ENGINE, (*ENGINE, "providers/sdk/", *BELOW_PROVIDERS)),
    (("planner/",), ("planner/", "providers/", *BELOW_PROVIDERS)),
    (("providers/sdk/",), ("providers/sdk/", *BELOW_PROVIDERS)),
    (("providers/",), ("providers/", *BELOW_PROVIDERS)),
    (("agent/wire/",), BELOW_PROVIDERS),
    (("agent/",), ("agent/", *BELOW_PROVIDERS)),
    (("guest/protocol/",), ("guest/protocol/", "support/")),
    (("guest/",), ("guest/", "support/")),
    (("support/base/",), ("support/base/",)),
    (("support/",), ("support/",)),
]

# A header whose name ends in _internal.hpp is for its own folder alone, and may see these.
WRAPPED_LIBRARIES = ("yaml-cpp/", "pqxx/", "cpprest/", "boost/", "openssl/", "nlohmann/", "spdlog/", "CLI/")
INTERNAL = "_internal.hpp"
MAY_USE_OPENSSL = ("support/crypto/", "support/http/", "agent/gateway/", "tests/")


def includes(file: Path) -> list[tuple[str, bool]]:
    """Each included name, and whether it is one of ours."""
    return [(name, quote == '"') for quote, name in INCLUDE.findall(file.read_text())]


def faults(file: Path) -> list[str]:
    allowed = next((may for rooms, may in MAY_INCLUDE if str(file).startswith(rooms)), ())
    found = []
    for name, ours in includes(file):
        if ours and not name.startswith(allowed):
            found.append(f"its room may not use {name}")
        elif ours and name.endswith(INTERNAL) and Path(name).parent != file.parent:
            found.append(f"{name} is for its own folder alone")
        elif file.suffix == ".hpp" and not file.name.endswith(INTERNAL) and name.startswith(WRAPPED_LIBRARIES):
            found.append(f"<{name}> belongs in a .cpp file")
        elif name.startswith("openssl/") and not str(file).startswith(MAY_USE_OPENSSL):
            found.append(f"its room may not use <{name}>: go through support/crypto")
    return found


def room_of(file: Path) -> Path:
    return Path(*file.parent.parts[:2])


def cycle(files: list[Path]) -> list[str]:
    """The includes of one circle of rooms, if there is any. A program's main.cpp stands above all rooms."""
    uses: dict[Path, dict[Path, str]] = defaultdict(dict)
    for file in files:
        if file.parts[0] == "tests" or file.name == "main.cpp":
            continue
        for name, ours in includes(file):
            if ours and room_of(Path(name)) != room_of(file):
                uses[room_of(file)][room_of(Path(name))] = f"{file}: error: {name} is part of a circle of rooms"
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        return [uses[user][used] for used, user in pairwise(error.args[1])]
    return []


def check(files: list[Path]) -> bool:
    messages = [f"{file}: error: {fault}" for file in files for fault in faults(file)] + cycle(files)
    for message in messages:
        print(message)
    return not messages
