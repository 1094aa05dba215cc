"""Prints which words are in a process's memory, or in the files under a path.

Usage: search.py PID|PATH WORD...
"""

import errno
import os
import sys
from collections.abc import Iterator
from pathlib import Path

PLACE, *WORDS = sys.argv[1:]
BLOCK = 8 << 20
OVERLAP = max(map(len, WORDS))


def blocks(descriptor: int, start: int, end: int) -> Iterator[bytes]:
    for offset in range(start, end, BLOCK):
        yield os.pread(descriptor, min(BLOCK + OVERLAP, end - offset), offset)


def memory(pid: str) -> Iterator[bytes]:
    with open(f"/proc/{pid}/mem", "rb") as file:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            span, access, *_ = line.split()
            # The guest's memory is writable, and the emulator's large cache of code is also executable.
            if access.startswith("rw-"):
                yield from blocks(file.fileno(), *(int(edge, 16) for edge in span.split("-")))


def contents(path: Path) -> Iterator[bytes]:
    """Skips the holes, of which disk images are mostly made."""
    try:
        with path.open("rb") as file:
            end = 0
            while True:
                start = os.lseek(file.fileno(), end, os.SEEK_DATA)
                end = os.lseek(file.fileno(), start, os.SEEK_HOLE)
                yield from blocks(file.fileno(), start, end)
    except OSError as error:
        if error.errno not in (errno.ENXIO, errno.ENOENT):
            raise


def files(root: Path) -> Iterator[bytes]:
    for path in [root, *root.rglob("*")]:
        if path.is_file() and not path.is_symlink():
            yield from contents(path)


found = {
    word
    for block in (memory(PLACE) if PLACE.isdigit() else files(Path(PLACE)))
    for word in WORDS
    if word.encode() in block
}
print(" ".join(word for word in WORDS if word in found), end="")
