"""`capture.py INTERFACE` prints the marks of cases that are in its frames, before any firewall has seen them."""

import re
import socket
import sys

EVERY_PROTOCOL = 3
SO_RCVBUFFORCE = 33

tap = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
tap.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 32 << 20)
tap.bind((sys.argv[1], EVERY_PROTOCOL))
print("ready")
while True:
    frame, (_, _, direction, *_) = tap.recvfrom(1 << 16)
    if direction != socket.PACKET_OUTGOING:
        for mark in re.findall(rb"case\d+x", frame):
            print(mark.decode())
