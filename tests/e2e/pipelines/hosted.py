"""Makes this process a hosted runner: it can reach the server's port, and nothing else of the installation."""

import contextlib
import ctypes
import fcntl
import os
import socket
import struct
import sys
import threading
from pathlib import Path

CLONE_NEWNS, CLONE_NEWUSER, CLONE_NEWNET = 0x20000, 0x10000000, 0x40000000
MS_REC, MS_PRIVATE = 0x4000, 0x40000
SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1

libc = ctypes.CDLL(None, use_errno=True)


def checked(result: int) -> None:
    if result != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def answers(place: int | str) -> bool:
    """Whether a port of loopback, or a Unix socket, takes a connection."""
    with socket.socket(socket.AF_INET if isinstance(place, int) else socket.AF_UNIX) as probe:
        return probe.connect_ex(("127.0.0.1", place) if isinstance(place, int) else place) == 0


def copy(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def forward(listener: socket.socket, port: int) -> None:
    while True:
        near, far = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
        for ends in ((near, far), (far, near)):
            threading.Thread(target=copy, args=ends, daemon=True).start()


def enter_namespaces(hidden: list[Path]) -> None:
    user, group = os.getuid(), os.getgid()
    checked(libc.unshare(CLONE_NEWNS | CLONE_NEWNET | (CLONE_NEWUSER if user else 0)))
    if user:
        for name, text in (("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")):
            Path("/proc/self", name).write_text(text)
    checked(libc.mount(None, b"/", None, MS_REC | MS_PRIVATE, None))
    for folder in hidden:
        if folder.exists():
            checked(libc.mount(b"none", bytes(folder), b"tmpfs", 0, None))
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def cut_off(port: int, hidden: list[Path]) -> None:
    """Returns in a child, which has those folders covered and a network of its own. The parent forwards the port."""
    outside, inside = socket.socketpair()
    if child := os.fork():
        inside.close()
        for listener in socket.recv_fds(outside, 1, 1)[1]:
            threading.Thread(target=forward, args=(socket.socket(fileno=listener), port), daemon=True).start()
        sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    enter_namespaces(hidden)
    with socket.create_server(("127.0.0.1", port)) as listener:
        socket.send_fds(inside, [b"."], [listener.fileno()])
