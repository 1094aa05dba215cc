#!/bin/bash
# For the operator, on the server's host: makes a team's key and its first token, and prints the team's settings.
# The team's fleet must have its permits in operator.yaml.
set -euo pipefail

team=${1:?usage: add-team.sh TEAM}
key=/srv/teams/$team/key

for program in jq openssl; do
  if ! command -v "$program" >/dev/null; then
    echo "add-team.sh: install $program first" >&2
    exit 1
  fi
done

sudo install -d -m 700 "/srv/teams/$team"
# A second run gives a new token. A new key would lock the team out of what it has stored.
sudo test -s "$key" || openssl rand -hex 32 | sudo tee "$key" >/dev/null

# This also starts the server, which has no address until then.
made=$(space token create --role admin --fleet "$team" --name "$team-admin" --format json)
id=$(jq -er .id <<<"$made")
trap '[ $? -eq 0 ] || space token revoke "$id" >&2' EXIT
token=$(jq -er .secret <<<"$made")
status=$(space local status --format json)
server=$(jq -er .server <<<"$status")
ca_file=$(jq -er .ca <<<"$status")
ca=$(cat "$ca_file")
printf 'export %s=%q\n' SPACE_SERVER "$server" SPACE_CA "$ca" SPACE_TOKEN "$token"
