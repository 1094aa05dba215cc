#!/usr/bin/python3
"""Prints the path of an archive with the packages of a shipped module, for its input `from`.

An emulated guest takes many times as long to install them. The archive is kept. Usage: debian_root.py MODULE
"""

import fcntl
import hashlib
import os
import subprocess
import sys
from pathlib import Path

import yaml

module = Path(__file__).parents[4] / "modules" / sys.argv[1] / "module.yaml"
source = yaml.safe_load(module.read_text())["variables"]["from"]["default"]
packages = ",".join(sorted(source["packages"]))
cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "space" / "roots"
cache.mkdir(parents=True, exist_ok=True)
archive = cache / f"{source['debian']}-{hashlib.sha256(packages.encode()).hexdigest()[:16]}.tar"

with archive.with_suffix(".lock").open("w") as lock:
    fcntl.flock(lock, fcntl.LOCK_EX)
    if not archive.exists():
        draft = archive.with_suffix(".new.tar")
        left_out = [f"--dpkgopt=path-exclude=/usr/share/{folder}/*" for folder in ("doc", "info", "locale")]
        options = ["--variant=apt", f"--include={packages}", "--dpkgopt=force-unsafe-io", *left_out]
        subprocess.run(["mmdebstrap", *options, source["debian"], draft], check=True, stdout=sys.stderr)
        draft.rename(archive)
print(archive)
