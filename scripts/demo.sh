#!/usr/bin/env bash
# Runs examples/quickstart and shows what space does. `./dev demo` builds first, then calls this.
# usage: scripts/demo.sh [PROGRAM]
set -euo pipefail

root=$(dirname "$(dirname "$(readlink -f "$0")")")
program=$(readlink -f "${1:-$root/build/space}")
fleet=$root/examples/quickstart
port=8719 # as in fleet.yaml
SPACE_HOME=$(readlink -m "${SPACE_HOME:-$root/build/demo-home}")
export SPACE_HOME
# The demo's fleet does not belong in a team's state.
unset SPACE_DATABASE_URL SPACE_SERVER SPACE_TOKEN SPACE_CA
cd "$fleet"

space() { "$program" "$@"; }

step() { printf '\n== %s\n' "$1"; }

fail() {
  echo "demo: $1" >&2
  printf 'To stop what it started: SPACE_HOME=%q %q local down\n' "$SPACE_HOME" "$program" >&2
  exit 1
}

# Shows a command and runs it. The demo stops unless the exit code is the one given.
expect() {
  local wanted=$1 code=0
  shift
  echo "\$ $*"
  "$@" || code=$?
  [ "$code" -eq "$wanted" ] || fail "that exited with $code, where $wanted was expected"
}

# Tries a command for up to 30 seconds.
eventually() {
  for _ in {1..300}; do
    if "$@"; then return; fi
    sleep 0.1
  done
  return 1
}

site_answers() {
  python3 - "$port" 2>/dev/null <<'END' | cmp --silent - site/index.html
import http.client, sys
site = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]), timeout=5)
site.request("GET", "/")
sys.stdout.buffer.write(site.getresponse().read())
END
}

start_site() {
  site_answers && return
  python3 -m http.server "$port" --bind 127.0.0.1 --directory site >/dev/null 2>&1 &
  site=$!
  trap 'kill "$site" 2>/dev/null || true' EXIT
  eventually site_answers || fail "cannot serve the local site: is port $port in use?"
}

# Prints one field of sandbox.dev in `space ls`.
dev_field() {
  space ls --format json | python3 -c '
import json, sys
print(next(s[sys.argv[1]] for s in json.load(sys.stdin) if s["address"] == "sandbox.dev"))' "$1"
}

dev_is_dead() { [ "$(dev_field state)" = dead ]; }

kill_dev() {
  local command=(kill -KILL "$(dev_field pid)")
  [ "$(id -u)" -eq 0 ] || command=(sudo "${command[@]}")
  expect 0 "${command[@]}"
  eventually dev_is_dead || fail "the VM did not end"
}

if ! findings=$(space doctor); then
  echo "$findings" >&2
  exit 1
fi
start_site

step "Apply examples/quickstart: a template, two sandboxes, a warm pool and an egress policy"
expect 0 space apply --auto-approve
expect 0 space ls

step "Run commands in a sandbox, which has a kernel of its own"
expect 0 space exec sandbox.dev -- cat /etc/motd
expect 0 space exec sandbox.dev -- uname -a

step "The policy allows site.test, which leads to a site on this machine"
expect 0 space exec sandbox.dev -- wget -qO- http://site.test/

step "It refuses every other host"
expect 1 space exec sandbox.dev -- wget -qO- http://elsewhere.test/

step "Kill a VM behind space's back, and see the drift"
kill_dev
expect 2 space drift

step "Apply mends it, on the same disk"
expect 0 space apply --auto-approve
expect 0 space drift

step "The fleet is still running. Try next:"
printf "  export SPACE_HOME=%q PATH=%q:\"\$PATH\"\n  cd %q\n" "$SPACE_HOME" "$(dirname "$program")" "$fleet"
[ -z "${SPACE_ACCEL:-}" ] || printf '  export SPACE_ACCEL=%q\n' "$SPACE_ACCEL"
cat <<END
  space shell sandbox.dev
  space plan    # after you change \`warm\` in fleet.yaml
  python3 -m http.server $port --bind 127.0.0.1 --directory site &    # brings site.test back

To tear down, from there:
  space destroy       # deletes the VMs and their disks
  space local down    # stops the agent and the database
END
