"""Writes a tar archive with client.py, at /matrix, and as much of this Python as it needs in a bare guest."""

import re
import subprocess
import sys
import tarfile
from pathlib import Path

HERE = Path(__file__).parent
LIST_MODULES = """
import sys, encodings.idna, client
for module in list(sys.modules.values()):
    print(getattr(module, "__file__", None) or "", getattr(module, "__cached__", None) or "")
"""

loaded = subprocess.check_output([sys.executable, "-BSc", LIST_MODULES], cwd=HERE, text=True).split()
files = {name for name in loaded if Path(name).is_file() and not Path(name).is_relative_to(HERE)} | {sys.executable}
programs = [name for name in files if not name.endswith((".py", ".pyc"))]
files.update(re.findall(r"(/\S+) \(0x", subprocess.check_output(["ldd", *programs], text=True)))

with tarfile.open(fileobj=sys.stdout.buffer, mode="w|", dereference=True, format=tarfile.GNU_FORMAT) as archive:
    for name in sorted(files):
        archive.add(name)
    for path in HERE.glob("*.py"):
        archive.add(path, f"matrix/{path.name}")
