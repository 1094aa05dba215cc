"""Counts all that could leak. The machine is that of `isolate`, so whatever is on it is the soak's own."""

import contextlib
import glob
import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tests.kit.stack import Stack, run
from tests.soak import heap

# These grow by design: history is never pruned, audit entries stay for 90 days, and idempotency keys for one.
GROWING_TABLES = {"revisions", "audit", "requests"}

Things = dict[str, Counter[str]]


def without_ids(name: str) -> str:
    return re.sub(r"(?<![a-z0-9])(?=[a-z]*\d)[a-z0-9]{8,}(?![a-z0-9])|[0-9a-f]{8,}|(?<=\[)\d+(?=\])", "ID", name)


def pids() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def command_of(pid: int) -> list[str]:
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/cmdline").read_text().split("\0")[:-1]
    return []


def links_in(folder: str) -> Iterator[tuple[str, str]]:
    """Each link and its target, but for those that go meanwhile."""
    with contextlib.suppress(OSError):
        for name in os.listdir(folder):
            with contextlib.suppress(OSError):
                yield f"{folder}/{name}", os.readlink(f"{folder}/{name}")


def services() -> dict[str, int]:
    roles = {("agent", "--data"): "agent", ("local", "serve"): "server", ("gateway", "soak"): "gateway"}
    # From the highest pid down, since a child that has yet to exec looks like its parent.
    found = {roles.get(tuple(command_of(pid)[1:3])): pid for pid in sorted(pids(), reverse=True)}
    return {role: pid for role, pid in found.items() if role}


def processes() -> Iterator[str]:
    for pid in pids():
        with contextlib.suppress(OSError):
            name = Path(f"/proc/{pid}/comm").read_text().strip()
            # PostgreSQL has one for each connection, and those are counted where they start.
            if name != "postgres":
                yield name


def namespaces() -> dict[str, str]:
    """A path to each that a thread or a descriptor holds. One that is mounted counts as a mount."""
    found = {}
    for pid in pids():
        for folder in [*glob.glob(f"/proc/{pid}/task/*/ns"), f"/proc/{pid}/fd"]:
            for link, target in links_in(folder):
                if re.fullmatch(r"(net|mnt|pid|ipc|uts|user|cgroup):\[\d+\]", target):
                    found[target] = link
    return found


def in_each_network(*argv: str) -> list[str]:
    paths = [path for name, path in namespaces().items() if name.startswith("net:")]
    return [line.strip() for path in paths for line in run("nsenter", f"--net={path}", *argv).splitlines()]


def mounts() -> Iterator[str]:
    yield from (line.split()[4] for line in Path("/proc/self/mountinfo").read_text().splitlines())


def loop_devices(stack: Stack) -> Iterator[str]:
    for file in Path("/sys/block").glob("loop*/loop/backing_file"):
        with contextlib.suppress(OSError):
            if (image := file.read_text().strip()).startswith(f"{stack.root}/"):
                yield image


def cgroups() -> Iterator[str]:
    yield from (folder for folder, _, _ in os.walk("/sys/fs/cgroup") if "/space-" in folder)


def subvolumes(stack: Stack) -> Iterator[str]:
    for folder, _, _ in os.walk(stack.data / "store"):
        with contextlib.suppress(OSError):
            if os.stat(folder).st_ino == 256:  # that of every subvolume's top
                yield os.path.relpath(folder, stack.data)


class Disposal(NamedTuple):
    """The agent's note to remove an archive."""

    file: str
    archive: Path
    subvolume: str
    waits: bool  # by design, and for longer than a soak


def disposals(stack: Stack) -> Iterator[Disposal]:
    """A template's archive is made when a suspend first needs it, and lasts as long as its subvolume. A note that ends
    in .lease brings a collection a day after a killed upload."""
    for file in stack.data.glob("disposals/*.json"):
        with contextlib.suppress(FileNotFoundError):
            note = json.loads(file.read_text())
            name, subvolume = note["archive"]["name"], note["subvolume"]
            waits = (stack.data / "store" / subvolume).is_dir() if subvolume else name.endswith(".lease")
            archive = stack.data / "shelves/objects" / note["fleet"] / "archives" / name
            yield Disposal(file.name, archive, subvolume, waits)


def names_that_wait(stack: Stack) -> Iterator[str]:
    # What a killed upload leaves is freed after a day, and its lease says which that is.
    yield from (lease.name for lease in stack.data.glob("shelves/objects/**/leases/*"))
    # A second archive of one subvolume is a leak.
    for disposal in {each.subvolume or each.file: each for each in disposals(stack) if each.waits}.values():
        yield from (disposal.file, disposal.archive.name)
        with contextlib.suppress(FileNotFoundError), disposal.archive.open("rb") as catalogue:
            yield from map(os.path.dirname, json.loads(catalogue.readline())["packs"])


def files(stack: Stack) -> Iterator[str]:
    explained = set(names_that_wait(stack))
    for folder, folders, names in os.walk(stack.root):
        if Path(folder) == stack.home / "postgres":
            folders.clear()
        for name in folders + names:
            path = os.path.relpath(f"{folder}/{name}", stack.root)
            if not any(part in path for part in explained):
                yield path


def rows(stack: Stack) -> Iterator[str]:
    tables = set(stack.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'space'")) - GROWING_TABLES
    yield from stack.sql(" UNION ALL ".join(f"SELECT '{table}' FROM space.{table}" for table in tables))


def counted(found: dict[str, Iterator[str]]) -> Things:
    return {kind: Counter(map(without_ids, names)) for kind, names in found.items()}


def of_machine(stack: Stack) -> Things:
    """What is left to count once the stack is down."""
    return counted(
        {
            "process": processes(),
            "namespace": iter(namespaces()),
            "tap": (line.split()[0] for line in in_each_network("ip", "-brief", "link")),
            "rule": filter(None, in_each_network("nft", "--stateless", "list", "ruleset")),
            "mount": mounts(),
            "loop device": loop_devices(stack),
            "cgroup": cgroups(),
        }
    )


def of_stack(stack: Stack) -> Things:
    return of_machine(stack) | counted({"subvolume": subvolumes(stack), "file": files(stack), "row": rows(stack)})


def leaked_things(before: Things, after: Things) -> dict[str, str]:
    more = {kind: after[kind] - before[kind] for kind in after}
    return {kind: str(dict(names)) for kind, names in more.items() if names}


@dataclass
class Holdings:
    """Of one process."""

    pid: int
    blocks: heap.Blocks
    resident: int  # anonymous bytes, with what malloc keeps
    spare: int  # those of them that no trim can give back
    descriptors: Counter[str]  # with the files that it has mapped, but for libraries
    connections: int
    threads: int

    def __str__(self) -> str:
        return (
            f"{heap.size_of(self.blocks) >> 10} KiB in use, {self.resident >> 10} KiB resident "
            f"({self.spare >> 10} spare), {self.descriptors.total()} descriptors, "
            f"{self.connections} connections, {self.threads} threads"
        )


def connected_sockets() -> set[str]:
    """Those of this network, where services reach each other and the database. One whose peer has left is not."""
    tcp = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    local = [line.split() for line in run("ss", "--unix", "--no-header", "state", "established").splitlines()]
    to_database = [fields[6] for fields in local if ".s.PGSQL." in fields[3]]
    return {f"socket:[{inode}]" for inode in [fields[9] for fields in tcp if fields[3] == "01"] + to_database}


def of_process(pid: int) -> Holdings:
    targets = [target for _, target in links_in(f"/proc/{pid}/fd")]
    connected = connected_sockets()
    mapped = [target for _, target in links_in(f"/proc/{pid}/map_files") if not target.startswith("/usr/lib/")]
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    usage = heap.usage_of(pid)
    return Holdings(
        pid=pid,
        blocks=usage.blocks,
        resident=int(status["RssAnon"].split()[0]) << 10,
        spare=usage.spare,
        descriptors=Counter(without_ids(target) for target in targets + mapped if target not in connected),
        connections=sum(target in connected for target in targets),
        threads=int(status["Threads"]),
    )


# Connections and threads are pooled, and a pool grows to the most that it has needed at once.
MORE_IN_USE = 256 << 10
MORE_RESIDENT = 4 << 20
MORE_CONNECTIONS = 8
MORE_THREADS = 16


def leaked_holdings(before: Holdings, after: Holdings) -> dict[str, str]:
    leaks = {}
    if (growth := heap.size_of(after.blocks) - heap.size_of(before.blocks)) > MORE_IN_USE:
        most = sorted((after.blocks - before.blocks).items(), key=lambda entry: -entry[0] * entry[1])[:8]
        leaks["memory in use"] = f"{growth} bytes: " + ", ".join(f"{count} of {size}" for size, count in most)
    if after.resident - before.resident > MORE_RESIDENT:
        leaks["resident memory"] = f"{after.resident - before.resident} bytes"
    if more := after.descriptors - before.descriptors:
        leaks["descriptor"] = str(dict(more))
    if after.connections - before.connections > MORE_CONNECTIONS:
        leaks["connection"] = str(after.connections - before.connections)
    if after.threads - before.threads > MORE_THREADS:
        leaks["thread"] = str(after.threads - before.threads)
    return leaks
