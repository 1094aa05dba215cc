#!/usr/bin/env bash
# pack-initramfs.sh DAEMON MODULES OUTPUT. The same files give the same bytes, since their digest keys memory snapshots.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
root=$scratch/root
install -d -m 755 "$root/modules"
install -m 755 "$1" "$root/init"
install -m 644 "$2"/*.ko "$root/modules"
find "$root" -exec touch --date=@0 {} +
(cd "$root" && find init modules | LC_ALL=C sort | cpio --quiet --create --format=newc --reproducible --owner=+0:+0) \
  >"$scratch/initramfs.cpio"
install -m 644 "$scratch/initramfs.cpio" "$3"
