#!/usr/bin/python3
"""Makes the least root that E2B's SDK works in, of this machine's BusyBox, bash and git. Usage: small_root.py TAR"""

import io
import re
import subprocess
import sys
import tarfile
from pathlib import Path

USER = 1000


def output_of(*argv):
    return subprocess.run(argv, check=True, capture_output=True, text=True).stdout


def add(name, kind, mode=0o755, content=b"", target="", owner=0):
    entry = tarfile.TarInfo(name.lstrip("/"))
    entry.type, entry.mode, entry.size, entry.linkname = kind, mode, len(content), target
    entry.uid = entry.gid = owner
    archive.addfile(entry, io.BytesIO(content))


programs = ["/bin/bash", "/usr/bin/git"]
libraries = re.findall(r"(/\S+) \(0x", output_of("ldd", *programs))
files = {"/bin/busybox", *programs, *libraries}
folders = {str(folder) for file in files for folder in Path(file).parents[:-1]}

with tarfile.open(sys.argv[1], "w") as archive:
    for folder in sorted(folders | {"/dev", "/etc", "/home", "/proc", "/root", "/sys"}):
        add(folder, tarfile.DIRTYPE)
    add("/tmp", tarfile.DIRTYPE, 0o1777)
    add("/home/user", tarfile.DIRTYPE, owner=USER)
    for file in sorted(files):
        add(file, tarfile.REGTYPE, content=Path(file).read_bytes())
    for applet in sorted(set(output_of("/bin/busybox", "--list").split()) - {"busybox"}):
        add(f"/bin/{applet}", tarfile.SYMTYPE, target="busybox")
    for helper in ("git-receive-pack", "git-upload-pack"):
        add(f"/usr/bin/{helper}", tarfile.SYMTYPE, target="git")
    accounts = f"root:x:0:0::/root:/bin/bash\nuser:x:{USER}:{USER}::/home/user:/bin/bash\n"
    add("/etc/passwd", tarfile.REGTYPE, 0o644, accounts.encode())
    add("/etc/group", tarfile.REGTYPE, 0o644, f"root:x:0:\nuser:x:{USER}:\n".encode())
