"""A package index whose one package knows only its version.

Usage: wheel_index.py ADDRESS PORT CERTIFICATE NAME VERSION...
"""

import sys
import zipfile
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[4]))
from tests.kit.https import serve_forever

address, port, certificate, name, *versions = sys.argv[1:]

folder = Path("simple") / name
folder.mkdir(parents=True)
for version in versions:
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        info = f"{name}-{version}.dist-info"
        wheel.writestr(f"{name}.py", f"__version__ = {version!r}\n")
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")

serve_forever(address, int(port), certificate, SimpleHTTPRequestHandler)
