#!/usr/bin/env bash
# Fills a folder with layout/, an image of this machine's Python and pip, and with site/, a package index that has one
# wheel. Usage: python_image.sh FOLDER BUSYBOX
set -euo pipefail
cd "$1"
python=$(readlink -f /usr/bin/python3)
library=/usr/lib/$(basename "$python")

mkdir -p root/bin root/etc
cp "$2" root/bin/busybox
ln -s busybox root/bin/sh
echo 'root:x:0:0::/root:/bin/sh' >root/etc/passwd
ldd "$python" "$library"/lib-dynload/*.so | grep -o '[[:space:]]/[^ ]*' | sort -u | xargs cp -L --parents -t root
tar -C / -c "${python#/}" usr/bin/python3 "${library#/}" usr/lib/python3/dist-packages/pip | tar -C root -x
rm -rf "root$library"/{EXTERNALLY-MANAGED,test,config-*}
tar -C root -cf root.tar .
umoci init --layout layout
umoci new --image layout:python
umoci raw add-layer --image layout:python root.tar

mkdir -p site/simple/greeter wheel/greeter-1.0.dist-info
cd wheel
echo 'WORD = "hello"' >greeter.py
printf 'Metadata-Version: 2.1\nName: greeter\nVersion: 1.0\n' >greeter-1.0.dist-info/METADATA
printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >greeter-1.0.dist-info/WHEEL
touch greeter-1.0.dist-info/RECORD
"$python" -m zipfile -c ../site/simple/greeter/greeter-1.0-py3-none-any.whl ./*
