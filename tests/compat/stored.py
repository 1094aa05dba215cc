"""Has a program store one of everything, and packs and unpacks what it has stored."""

import hashlib
import json
import os
import re
import shutil
import signal
import tempfile
from pathlib import Path
from typing import Any

from tests.compat import scene
from tests.compat.scene import AWAKE, ROOT
from tests.kit.stack import Stack, run, wait_until

FILES = "files-with-throwaway-keys.tar.xz"
STATE = "state-with-throwaway-keys.sql"
STAMP = "user.space.published"
SAVED_HOSTS = ("--var", "hosts=[saved.example.com]")
CLAIM = {"fleet": "example", "pool": "spare", "labels": {"team": "web"}, "env": {"JOB": "7"}, "ttl_seconds": 86400}
# Claims, tokens and idempotency keys expire. Those of a fixture are made to last until 2100.
NEVER = 4102444800
# Programs' logs, the database's own files, and the store's image, whose content is packed in its place.
LEFT_OUT = ("*.log", "./home/postgres", "./home/agent/store.*")


def write_note(stack: Stack, sandbox: str, text: str) -> None:
    stack.call("PUT", f"/v1/sandboxes/{sandbox}/files?path=/note", text.encode())


def store_everything(stack: Stack) -> None:
    scene.lay_out(stack)
    stack.space("apply", "--auto-approve", *AWAKE)
    stack.space("e2b", "env", "--ttl", "3650d")
    claim = stack.call("POST", "/v1/sandboxes", CLAIM, Idempotency_Key="first")["id"]
    stack.space("snapshot", "create", "sandbox.dev", "--name", "before the note")
    for sandbox in stack.json("ls"):
        write_note(stack, sandbox["id"], sandbox["address"])
    scene.in_guest(stack, claim, "sync; ! wget -q http://collected.test/")
    # With no VM, an archive has no memory, which would hold the guest's kernel.
    stack.space("apply", "--auto-approve", "--var", "resting=stopped")
    stack.space("apply", "--auto-approve")
    if scene.has_nodes(stack):
        agent = scene.join_node(stack)
        stack.space("node", "cordon", "joined")
        agent.terminate()
        agent.wait()
    stack.space("plan", "--out", "saved.plan", *SAVED_HOSTS)

    # The server would move this refusal to the database, and so will `space local down`.
    server = stack.json("local", "status")["server_pid"]
    os.kill(server, signal.SIGSTOP)
    scene.in_guest(stack, claim, "! wget -q http://in-the-journal.test/")
    journal = stack.data / "gateways/example/journal"
    wait_until("the refusal is in the journal", lambda: b"in-the-journal" in journal.read_bytes())
    run("cp", journal, ROOT / "journal")
    for table in ("claims", "tokens", "requests"):
        stack.sql(f"UPDATE space.{table} SET expires_at = to_timestamp({NEVER})")
    dump = run("pg_dump", "--schema=space", "--no-owner", "--no-privileges", stack.database_url())
    (ROOT / STATE).write_text(re.sub(r"^(--.*|\\(un)?restrict .*|SET transaction_timeout.*)?\n", "", dump, flags=re.M))
    os.kill(server, signal.SIGKILL)
    stack.space("local", "down")
    (ROOT / "journal").replace(journal)
    records = stack.data / "records.jsonl"
    records.write_text(re.sub(r'"expires_at":\d{13}', f'"expires_at":{NEVER}000', records.read_text()))


def stamp_of(subvolume: Path) -> bytes:
    """As released agents stamp what they publish. It covers change times, which no copy keeps."""
    files = [(path.name, path.lstat()) for path in sorted(subvolume.iterdir())]
    text = "".join("{}/{}/{}.{}/".format(name, at.st_size, *divmod(at.st_ctime_ns, 10**9)) for name, at in files)
    return b"sha256:" + hashlib.sha256(text.encode()).hexdigest().encode()


def published_in(store: Path) -> list[Path]:
    return [subvolume for subvolume in store.iterdir() if STAMP in os.listxattr(subvolume)]


def pack(stack: Stack, fixture: Path) -> None:
    """After store_everything()."""
    shutil.move(ROOT / STATE, fixture / STATE)
    store = stack.data / "store"
    run("mount", "-o", "loop", stack.data / "store.img", store)
    for subvolume in published_in(store):
        assert os.getxattr(subvolume, STAMP) == stamp_of(subvolume), "this release stamps in another way"
        # A template's snapshot is a cache, with the guest's kernel in it.
        if (subvolume / "memory").exists():
            run("btrfs", "subvolume", "delete", subvolume)
    (ROOT / "README").write_text("Every key, token and password here is a throwaway for tests, and protects nothing.\n")
    options = ["--sparse", "--xattrs", "--sort=name", "--numeric-owner", *(f"--exclude={name}" for name in LEFT_OUT)]
    run("tar", "--create", "--xz", "--file", fixture / FILES, *options, "--directory", ROOT, ".")
    run("umount", store)


def unpack(stack: Stack, fixture: Path) -> None:
    run("tar", "--extract", "--xattrs", "--file", fixture / FILES, "--directory", ROOT)
    store, image = stack.data / "store", stack.data / "store.img"
    content = store.rename(ROOT / "content")
    store.mkdir()
    run("truncate", "--size=2G", image)
    run("mkfs.btrfs", "--quiet", image)
    run("mount", "-o", "loop", image, store)
    for entry in content.iterdir():
        if not entry.name.startswith("."):
            run("btrfs", "subvolume", "create", store / entry.name)
    run("cp", "--archive", "--sparse=always", f"{content}/.", store)
    for subvolume in published_in(store):
        os.setxattr(subvolume, STAMP, stamp_of(subvolume))
    run("umount", store)
    shutil.rmtree(content)

    # In an empty home this starts the database alone, and leaves it empty.
    with tempfile.TemporaryDirectory(dir=ROOT) as aside:
        hidden = [
            path.rename(f"{aside}/{path.name}") for path in stack.home.glob("*") if path.stem in ("agent", "server")
        ]
        stack.space("fleet", "ls")
        # Entries of the audit log would be deleted once they are 90 days old.
        stack.sql((fixture / STATE).read_text() + "CREATE RULE keep AS ON DELETE TO space.audit DO INSTEAD NOTHING")
        for path in hidden:
            path.rename(stack.home / path.name)
    stack.token = (ROOT / "throwaway-token").read_text()


READINGS = (
    *("ls", "show", "output", "fleet ls", "history", "history 1", "history 1 3", "credential ls", "operator show"),
    *("key ls", "snapshot ls", "backup show sandbox.archived", "backup show sandbox.defaults", "token ls"),
    *("egress log", "audit"),
)


def readings_of(stack: Stack) -> dict[str, Any]:
    """What commands say of all that is stored."""
    # A cluster's root changes only at a heartbeat, while a lone node renews its own as the years pass.
    readings = (*READINGS, "ca show") if (ROOT / "joined").exists() else READINGS
    return {f"space {words}": json.loads(stack.space(*words.split(), "--format", "json")) for words in readings}
