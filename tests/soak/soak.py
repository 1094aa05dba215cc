"""Works and kills at random on real VMs, and fails if anything has leaked. docs/testing.md describes it."""

import argparse
import contextlib
import os
import random
import select
import signal
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from tests.kit.stack import Failure, Stack, wait_until
from tests.soak import census
from tests.soak.work import LANES, WARM, Users, Work, manifest

CORES = 0.5
KILL_CHANCE = 0.4
PATIENCE = 90  # seconds that a leak must last


class Stretch(NamedTuple):
    share: float
    victims: list[str]


# A process that is killed can show no leak. So each lives through two stretches, and sees the others die in one.
STRETCHES = [
    Stretch(0.25, ["cli", "vm", "server", "gateway"]),
    Stretch(0.35, ["cli", "vm"]),
    Stretch(0.25, ["cli", "vm", "agent"]),
    Stretch(0.15, ["cli", "vm", "server", "gateway", "agent"]),
]


def processor_seconds() -> float:
    """Of all processes here, with those that have ended."""
    ticks = 0
    for pid in census.pids():
        with contextlib.suppress(OSError):
            ticks += sum(map(int, Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def kill_and_await(pid: int) -> None:
    """A command that starts while an agent is still dying takes it for a running one, and fails to reach it."""
    with os.fdopen(os.pidfd_open(pid), "rb") as process:
        signal.pidfd_send_signal(process.fileno(), signal.SIGKILL)
        select.select([process], [], [], PATIENCE)


def open_stack(program: Path) -> Stack:
    return Stack(program, Path(tempfile.gettempdir()), SPACE_KEEP_DISKS="5s", SPACE_STORE_SIZE="4GiB")


class Soak:
    def __init__(self, stack: Stack, seed: int) -> None:
        self.stack = stack
        self.dice = random.Random(seed)
        self.users = Users(stack)
        self.tally: Counter[str] = Counter()
        self.things: census.Things = {}
        self.holdings: dict[str, census.Holdings] = {}
        self.leaks: list[str] = []
        self.steps: list[str] = []
        self.failures = 0

    def kill(self, victim: str, dice: random.Random) -> None:
        if victim == "cli":
            applying = self.users.applying
            found = [applying.pid] if applying and applying.poll() is None else []
        elif victim == "vm":
            vmms = [pid for pid in census.pids() if "qemu-system" in "".join(census.command_of(pid)[:1])]
            found = [pid for pid in vmms if pid != self.users.anchor["pid"]]
        else:
            found = [pid for role, pid in census.services().items() if role == victim]
        with contextlib.suppress(ProcessLookupError, IndexError):
            kill_and_await(dice.choice(found))
            self.tally[f"kill {victim}"] += 1

    def step(self, works: list[Work], victim: str | None = None) -> None:
        # Each has dice of its own, so that timing changes no later draw.
        dice = [random.Random(self.dice.random()) for _ in range(len(works) + 1)]
        self.steps.append(", ".join(work.__name__ for work in works) + (f"; kill {victim}" if victim else ""))
        with ThreadPoolExecutor() as threads:
            running = [threads.submit(work, self.users, own) for work, own in zip(works, dice[1:], strict=True)]
            if victim:
                time.sleep(dice[0].expovariate(5 if victim == "cli" else 1))
                self.kill(victim, dice[0])
        self.tally.update(work.__name__ for work in works)
        for done in running:
            try:
                done.result()
            except Failure as failure:
                if victim:
                    self.tally["work that a kill broke"] += 1
                else:
                    self.fail(failure)
        if victim or any(done.exception() for done in running):
            self.recover()

    def fail(self, failure: Failure) -> None:
        """The soak goes on, so that one run shows all that is wrong."""
        self.failures += 1
        print(f"FAILED in step {len(self.steps)} ({self.steps[-1]}): {str(failure)[-1500:]}")

    def recover(self) -> None:
        try:
            self.users.recover()
        except Failure as failure:
            self.fail(failure)
            self.users.recover()

    def warm_up(self) -> None:
        """Lets a new process fill its caches and pools."""
        lanes = [list(lane) for lane in LANES]
        for index, work in enumerate(lanes[1]):
            self.step([Users.change_fleet, work, lanes[2][index % len(lanes[2])]])

    def work_through(self, stretch: Stretch, seconds: float) -> None:
        began, used = time.monotonic(), processor_seconds()
        # However short it is, each victim has its turn.
        owed = list(stretch.victims)
        while owed or time.monotonic() < began + seconds:
            works = [self.dice.choices(list(lane), list(lane.values()))[0] for lane in LANES]
            victim = self.dice.choice(stretch.victims) if self.dice.random() < KILL_CHANCE else None
            self.step(works, owed.pop() if owed else victim)
            rested = began + min((processor_seconds() - used) / CORES, seconds)
            time.sleep(max(0, rested - time.monotonic()))

    def come_to_rest(self) -> None:
        self.users.apply(manifest())
        data = self.stack.data
        wait_until("the claims' tombstones have gone", lambda: "claim-" not in (data / "records.jsonl").read_text())
        wait_until("the pool is full", lambda: self.stack.call("GET", "/v1/pools")["items"][0]["ready"] == WARM)
        wait_until("the kept disks have expired", lambda: not any(data.glob("store/.spare/*")))
        wait_until(
            "the sandboxes' archives have gone", lambda: all(each.waits for each in census.disposals(self.stack))
        )

    def find_leaks(self, now: dict[str, census.Holdings]) -> list[str]:
        leaks = [
            f"{kind}: {what}" for kind, what in census.leaked_things(self.things, census.of_stack(self.stack)).items()
        ]
        for role, before in self.holdings.items():
            leaks += [
                f"{kind} of the {role}: {what}" for kind, what in census.leaked_holdings(before, now[role]).items()
            ]
        return leaks

    def take_census(self, name: str) -> None:
        """Compares things with the first census, and each process with the first of its life."""
        self.come_to_rest()
        self.things = self.things or census.of_stack(self.stack)
        deadline = time.monotonic() + PATIENCE
        while True:
            now = {role: census.of_process(pid) for role, pid in sorted(census.services().items())}
            if not (leaks := self.find_leaks(now)) or time.monotonic() > deadline:
                break
            time.sleep(10)
        print(f"Census {name}, after {len(self.steps)} steps")
        for role, holdings in now.items():
            before = self.holdings.setdefault(role, holdings)
            assert before.pid == holdings.pid, f"the {role} has ended, and nobody killed it"
            print(f"  {role}{' (new)' if before is holdings else ''}: {holdings}")
        self.report(leaks)

    def report(self, leaks: list[str]) -> None:
        for leak in leaks:
            print(f"  LEAKED {leak}")
        self.leaks += leaks

    def run(self, minutes: float) -> None:
        self.warm_up()
        self.take_census("at the start")
        for stretch in STRETCHES:
            self.work_through(stretch, stretch.share * minutes * 60)
            self.holdings = {role: kept for role, kept in self.holdings.items() if role not in stretch.victims}
            if stretch is STRETCHES[0]:
                self.warm_up()
            self.take_census("after kills of " + ", ".join(stretch.victims))

    def end(self, bare: census.Things) -> None:
        self.stack.space("destroy", "--auto-approve")
        self.report([f"subvolume after a destroy: {name}" for name in census.subvolumes(self.stack) if name != "store"])
        self.stack.space("local", "down")
        deadline = time.monotonic() + PATIENCE
        while (leaks := census.leaked_things(bare, census.of_machine(self.stack))) and time.monotonic() < deadline:
            time.sleep(1)
        self.report([f"{kind} after `space local down`: {what}" for kind, what in leaks.items()])


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev soak", description=__doc__)
    parser.add_argument("--program", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("minutes", type=float, nargs="?", default=30, help="of work, from 0 to 1440")
    parser.add_argument("seed", type=int, nargs="?", default=random.randrange(1 << 32))
    arguments = parser.parse_args()
    if not 0 <= arguments.minutes <= 1440:
        parser.error("minutes are from 0 to 1440")
    print(f"A soak of {arguments.minutes:g} minutes, with the seed {arguments.seed}")
    stack = open_stack(arguments.program)
    bare = census.of_machine(stack)
    soak = Soak(stack, arguments.seed)
    try:
        with stack.logs_on_failure():
            soak.run(arguments.minutes)
            soak.end(bare)
    except Exception:
        print("--- the last steps", *soak.steps[-5:], sep="\n")
        raise
    print(*(f"{count:6} {what}" for what, count in sorted(soak.tally.items())), sep="\n")
    print(f"{len(soak.leaks)} leaks and {soak.failures} failures, in {processor_seconds():.0f} s of processor time")
    return 1 if soak.leaks or soak.failures else 0


if __name__ == "__main__":
    sys.exit(main())
