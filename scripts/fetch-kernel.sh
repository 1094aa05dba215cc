#!/usr/bin/env bash
# Prints the path of a package of Debian 12's cloud kernel, which guests boot. It is downloaded once for all checkouts
# and never installed. SPACE_KERNEL_DEB names a local package to use instead.
set -euo pipefail

META_PACKAGE=linux-image-cloud-amd64
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/space/kernel
KERNEL_NAME='linux-image-6\.1\.[0-9.-]*-cloud-amd64'

fail() {
  echo "fetch-kernel: $1" >&2
  echo "  help: download Debian 12's linux-image-6.1.*-cloud-amd64 package, and set SPACE_KERNEL_DEB to its path" >&2
  exit 1
}

# Downloads the kernel into the folder $1, from the sources that apt is set up with.
download_with_apt() {
  local package
  package=$(apt-cache depends "$META_PACKAGE" 2>/dev/null | grep -o -m1 "$KERNEL_NAME") || return 1
  (cd "$1" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$package")
}

# The same where apt's sources are another system's. mmdebstrap sets apt up for Debian 12, with its keys and its
# default mirror, and the hook uses that set-up. The variant "extract" runs no package script, so it needs no root, and
# the check that keeps such scripts from running as root on the host does not apply.
download_with_mmdebstrap() {
  export FETCH_KERNEL=$0 DOWNLOADS=$1
  # shellcheck disable=SC2016
  mmdebstrap --quiet --mode=chrootless --variant=extract --architectures=amd64 --include=debian-archive-keyring \
    --extract-hook='APT_CONFIG=$MMDEBSTRAP_APT_CONFIG "$FETCH_KERNEL" --with-apt "$DOWNLOADS"' \
    --skip=check/chrootless bookworm "$1/root"
}

if [ "${1:-}" = --with-apt ]; then
  download_with_apt "$2"
  exit
fi

if [ -n "${SPACE_KERNEL_DEB+set}" ]; then
  [ -f "$SPACE_KERNEL_DEB" ] || fail "SPACE_KERNEL_DEB is '$SPACE_KERNEL_DEB', which is not a file"
  readlink -f "$SPACE_KERNEL_DEB"
  exit
fi

mkdir -p "$CACHE"
exec 9>"$CACHE/lock"
flock 9
if [ ! -f "$CACHE/bookworm.deb" ]; then
  echo "fetch-kernel: downloading Debian 12's $META_PACKAGE into $CACHE" >&2
  downloads=$(mktemp -d "$CACHE/download.XXXXXX")
  trap 'rm -rf "$downloads"' EXIT
  { download_with_apt "$downloads" || download_with_mmdebstrap "$downloads"; } >&2 ||
    fail "cannot download $META_PACKAGE"
  mv "$downloads"/linux-image-*.deb "$CACHE/bookworm.deb"
fi
echo "$CACHE/bookworm.deb"
