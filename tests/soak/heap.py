"""How much of its heap a running process has in use, read from outside by walking glibc's chunks.

Resident memory would hide a leak behind what malloc keeps. mallinfo2() would need a hook in the program, and counts
the threads' caches of freed blocks as used, which is up to 240 KiB for each thread.
"""

import os
import struct
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

PAGE = 4096
HEAP_ALIGNMENT = 64 << 20
# Sizes and offsets in glibc 2.35 and later, on x86_64.
HEAP_HEADER = 48
HEAP_HEADER_AND_ARENA = 2256
ARENA_FAST_BINS = 16
ARENA_TOP = 96
THREAD_CACHE = 656
SMALLEST = 32
PREVIOUS_IN_USE = 1
MAPPED = 2
# Bits of /proc/PID/pagemap. A hole that we have read shows as present, since it then maps the shared page of zeros.
PRESENT_OR_SWAPPED = 3 << 62
EXCLUSIVE = 1 << 56

Blocks = Counter[int]  # how many there are of each size


@dataclass
class Usage:
    blocks: Blocks
    spare: int  # resident bytes at the unused ends of threads' heaps, which malloc_trim() does not reach


class Torn(Exception):
    """The process changed its heap during the look."""


class Look:
    def __init__(self, pid: int, memory: int, pages: int) -> None:
        self.memory = memory
        self.pages = pages
        self.blocks: Blocks = Counter()
        self.spare = 0
        self.mappings = []
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            span, access, _, _, _, *name = line.split()
            start, end = (int(address, 16) for address in span.split("-"))
            if access == "rw-p":
                self.mappings.append((start, end, "".join(name)))

    def read(self, address: int, size: int) -> bytes:
        try:
            content = os.pread(self.memory, size, address)
        except (OSError, OverflowError) as error:
            raise Torn from error
        if len(content) < size:
            raise Torn
        return content

    def words(self, address: int, count: int) -> tuple[int, ...]:
        return struct.unpack(f"{count}Q", self.read(address, 8 * count))

    def take(self) -> Usage:
        for start, end, name in self.mappings:
            if name == "[heap]":
                # After a fork it may be listed in parts.
                parts = [part for part in self.mappings if part[2] == name]
                if start == parts[0][0]:
                    self.subtract_fast_bins(self.main_arena(self.walk(start, parts[-1][1])))
            elif not name:
                self.add_anonymous(start, end)
        return Usage(+self.blocks, self.spare)

    def pages_with(self, bits: int, start: int, end: int) -> Iterator[int]:
        entries = os.pread(self.pages, (end - start) // PAGE * 8, start // PAGE * 8)
        return (start + index * PAGE for index, entry in enumerate(memoryview(entries).cast("Q")) if entry & bits)

    def add_anonymous(self, start: int, end: int) -> None:
        """The kernel joins neighbours, so one mapping may hold stacks, threads' heaps and large blocks."""
        taken = start
        for page in self.pages_with(PRESENT_OR_SWAPPED, start, end):
            if page < taken:
                continue
            first, second, size = self.words(page, 3)
            if page % HEAP_ALIGNMENT == 0 and first % HEAP_ALIGNMENT == HEAP_HEADER:
                holds_arena = first == page + HEAP_HEADER
                taken = page + size
                rest = self.walk(page + (HEAP_HEADER_AND_ARENA if holds_arena else HEAP_HEADER), taken)
                self.spare += PAGE * len(list(self.pages_with(EXCLUSIVE, rest - rest % PAGE + PAGE, taken)))
                if holds_arena:
                    self.subtract_fast_bins(first)
            elif first == 0 and second % PAGE == MAPPED and PAGE < second <= end - page + MAPPED:
                self.blocks[second - MAPPED] += 1
                taken = page + second - MAPPED

    def walk(self, start: int, end: int) -> int:
        """Returns the address of the last chunk, which is the heap's unused rest."""
        content = self.read(start, end - start)
        words = memoryview(content).cast("Q")
        offset = 0
        while True:
            size = words[offset // 8 + 1] & ~7
            if offset + size == len(content) or (size < SMALLEST and len(content) - offset <= 2 * SMALLEST):
                return start + offset
            if size < SMALLEST or size % 16 or offset + size > len(content):
                raise Torn
            if words[(offset + size) // 8 + 1] & PREVIOUS_IN_USE:
                self.blocks[size] += 1
                if size in (THREAD_CACHE, THREAD_CACHE + 16):  # malloc leaves no sliver
                    self.subtract_thread_cache(content[offset + 16 : offset + THREAD_CACHE])
            offset += size

    def subtract_thread_cache(self, block: bytes) -> None:
        counts, heads = struct.unpack("64H", block[:128]), struct.unpack("64Q", block[128:])
        if all(count <= 7 and bool(count) == bool(head) for count, head in zip(counts, heads, strict=True)):
            self.blocks.subtract({SMALLEST + 16 * index: count for index, count in enumerate(counts)})

    def main_arena(self, top: int) -> int:
        for start, end, name in self.mappings:
            if "/libc.so" in name and (offset := self.read(start, end - start).find(struct.pack("Q", top))) >= 0:
                return start + offset - ARENA_TOP
        raise Torn

    def subtract_fast_bins(self, arena: int) -> None:
        for index, chunk in enumerate(self.words(arena + ARENA_FAST_BINS, 10)):
            size = SMALLEST + 16 * index
            seen = set()
            while chunk:
                if chunk in seen:
                    raise Torn
                seen.add(chunk)
                self.blocks[size] -= 1
                chunk = self.words(chunk + 16, 1)[0] ^ ((chunk + 16) >> 12)


def size_of(blocks: Blocks) -> int:
    return sum(size * count for size, count in blocks.items())


def usage_of(pid: int) -> Usage:
    """The median of three looks, since the process runs on meanwhile."""
    looks = []
    for _ in range(100):
        with open(f"/proc/{pid}/mem", "rb") as memory, open(f"/proc/{pid}/pagemap", "rb") as pages:
            try:
                looks.append(Look(pid, memory.fileno(), pages.fileno()).take())
            except Torn:
                continue
        if len(looks) == 3:
            assert looks[0].blocks, f"process {pid} does not use glibc's malloc"
            return sorted(looks, key=lambda look: size_of(look.blocks))[1]
    raise AssertionError(f"the heap of process {pid} is not laid out as in glibc 2.35 to 2.39")
