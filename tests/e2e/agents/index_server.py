"""Serves the current folder over HTTPS, and logs each request. Usage: index_server.py ADDRESS CERTIFICATE"""

import sys
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3]))
from tests.kit.https import serve_forever

ADDRESS, CERTIFICATE = sys.argv[1:]

serve_forever(ADDRESS, 443, CERTIFICATE, SimpleHTTPRequestHandler)
