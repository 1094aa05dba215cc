"""Proves that each of the soak's checks can fail, by leaking one of each kind."""

import os
import subprocess
import sys
from pathlib import Path

from tests.kit import sites
from tests.kit.stack import run, wait_until
from tests.soak import census, heap
from tests.soak.soak import open_stack
from tests.soak.work import manifest

# It runs each line that it is given. Its own objects are in Python's arenas, and so outside malloc's.
LEAKER = """
import ctypes, mmap, os, socket, sys, threading
libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
kept, blocks = [], (ctypes.c_void_p * 10000)()
def take(count, size):
    for index in range(count): blocks[index] = libc.malloc(size)
def give_back(indexes):
    for index in indexes: libc.free(ctypes.c_void_p(blocks[index]))
def in_thread(work):
    done = threading.Event()
    threading.Thread(target=lambda: (work(), done.set(), threading.Event().wait()), daemon=True).start()
    done.wait()
for line in sys.stdin:
    exec(line)
    print(flush=True)
"""


class Leaker:
    def __init__(self) -> None:
        self.process = subprocess.Popen([sys.executable, "-c", LEAKER], stdin=-1, stdout=-1, text=True)
        self.do("pass")

    def do(self, line: str) -> None:
        assert self.process.stdin and self.process.stdout
        print(line, file=self.process.stdin, flush=True)
        assert self.process.stdout.readline() == "\n"

    def blocks_added_by(self, line: str, size: int) -> int:
        before = heap.usage_of(self.process.pid).blocks
        self.do(line)
        return heap.usage_of(self.process.pid).blocks[size] - before[size]

    def leaks_of(self, line: str) -> set[str]:
        before = census.of_process(self.process.pid)
        self.do(line)
        return set(census.leaked_holdings(before, census.of_process(self.process.pid)))


def check_spare_memory() -> None:
    """What a thread holds is never excused as spare, and what it has freed at its heap's end is."""
    leaker = Leaker()
    leaker.do("libc.mallopt(-1, 4 << 20)")  # M_TRIM_THRESHOLD, as the agent has it
    leaker.do("in_thread(lambda: take(1000, 2000))")
    assert heap.usage_of(leaker.process.pid).spare < 64 << 10
    leaker.do("in_thread(lambda: (take(1000, 2000), give_back(range(1000)))); libc.malloc_trim(0)")
    assert 1900 << 10 < heap.usage_of(leaker.process.pid).spare < 2100 << 10
    # Pages that a trim gave back before they joined the end are not resident, so they excuse nothing.
    leaker = Leaker()
    leaker.do("libc.mallopt(-1, 4 << 20)")
    leaker.do("in_thread(lambda: (take(1000, 2000), give_back(range(999)), libc.malloc_trim(0), give_back([999])))")
    assert heap.usage_of(leaker.process.pid).spare < 64 << 10


def of_processes(_: Path) -> None:
    check_spare_memory()
    leaker = Leaker()
    # malloc may add 16 bytes to a few, in place of leaving a sliver.
    assert 990 <= leaker.blocks_added_by("take(1000, 2000)", 2016) <= 1000
    assert -500 <= leaker.blocks_added_by("give_back(range(0, 1000, 2))", 2016) <= -490
    assert 990 <= leaker.blocks_added_by("in_thread(lambda: take(1000, 3000))", 3008) <= 1000
    assert leaker.blocks_added_by("take(3, 40 << 20)", (40 << 20) + 4096) == 3
    # These stay in a thread's cache and in a fast bin, where they look used.
    assert leaker.blocks_added_by("in_thread(lambda: (take(7, 900), give_back(range(7))))", 912) == 0
    assert leaker.blocks_added_by("take(5000, 100); give_back(range(5000))", 112) == 0
    assert leaker.blocks_added_by("in_thread(lambda: (take(5000, 100), give_back(range(5000))))", 112) == 0

    assert leaker.leaks_of("take(10000, 130); give_back(range(9999))") == set()
    # It fits in what malloc has kept, so the resident size does not show it.
    assert leaker.leaks_of("take(2500, 130)") == {"memory in use"}
    assert leaker.leaks_of("kept.append(mmap.mmap(-1, 8 << 20, mmap.MAP_PRIVATE)); kept[-1][:] = b'x' * (8 << 20)") == {
        "resident memory"
    }
    assert leaker.leaks_of("os.open('/dev/null', os.O_RDONLY)") == {"descriptor"}
    assert leaker.leaks_of("listener = socket.create_server(('127.0.0.1', 0))") == {"descriptor"}
    connect = "kept.append(socket.create_connection(listener.getsockname()))"
    assert leaker.leaks_of(f"{connect}; listener.accept()[0].close()") == {"descriptor"}
    assert leaker.leaks_of(f"for _ in range(9): {connect}") == {"connection"}
    assert leaker.leaks_of("for _ in range(17): in_thread(int)") == {"thread"}


def of_things(program: Path) -> None:
    stack = open_stack(program)
    (stack.fleet / "fleet.yaml").write_text(manifest(warm=0))
    sites.make_certificate(stack)
    stack.space("apply", "--auto-approve")
    vm = stack.sandbox("sandbox.anchor")["pid"]
    in_vm_network = f"nsenter --target {vm} --net"
    memory = "/sys/fs/cgroup/memory" if Path("/sys/fs/cgroup/memory").is_dir() else "/sys/fs/cgroup"
    leaks = {
        "sleep 1000 >/dev/null 2>&1 &": {"process"},
        f"{in_vm_network} ip tuntap add leaked mode tap": {"tap"},
        f"{in_vm_network} nft add table inet leaked": {"rule"},
        "nft add table inet leaked": {"rule"},
        "mount -t tmpfs leaked /var/opt": {"mount"},
        f"cd {memory}/space-*/ && mkdir leaked": {"cgroup"},
        "btrfs subvolume create home/agent/store/leaked": {"subvolume", "file"},
        "touch home/agent/machines/leaked": {"file"},
        "truncate -s 1M image && losetup --find image": {"loop device", "file"},
        f"psql '{stack.database_url()}' -c \"INSERT INTO space.uploads VALUES ('soak', 'leaked')\"": {"row"},
    }

    def leaked_since(before: census.Things) -> set[str]:
        return set(census.leaked_things(before, census.of_stack(stack)))

    try:
        for script, kinds in leaks.items():
            before = census.of_stack(stack)
            run("sh", "-ec", script, cwd=stack.root)
            wait_until(f"`{script}` is seen as {kinds}", lambda: leaked_since(before) == kinds)  # noqa: B023
    finally:
        for device in run("losetup", "--noheadings", "--output", "NAME", "--associated", stack.root / "image").split():
            run("losetup", "--detach", device)

    # One that only a descriptor holds, as an agent's would be.
    before = census.of_stack(stack)
    with subprocess.Popen(["unshare", "--uts", "sh", "-c", "echo; read -r _"], stdin=-1, stdout=-1) as holder:
        assert holder.stdout and holder.stdout.readline()
        os.open(f"/proc/{holder.pid}/ns/uts", os.O_RDONLY)
    wait_until("the namespace is seen", lambda: leaked_since(before) == {"namespace"})
    stack.space("local", "down")


if __name__ == "__main__":
    {"processes": of_processes, "things": of_things}[sys.argv[2]](Path(sys.argv[1]))
