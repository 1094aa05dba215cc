#!/usr/bin/env bash
# Puts the plan for folder $1, in file $2, on the merge request: in our earlier note for that folder, if there is one.
set -euo pipefail
shopt -s inherit_errexit

: "${COMMENT_TOKEN:?must be a project access token with the role Reporter and the scope api}"
marker="<!-- space plan: $1 -->"
notes="$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"

# The token stays off the command line, which every user of the machine can read.
api() {
  curl --silent --show-error --fail --max-time 60 --header @<(printf 'PRIVATE-TOKEN: %s\n' "$COMMENT_TOKEN") \
    --header 'Content-Type: application/json' "$@"
}

# Anyone can write the marker into a note, so the author counts too.
earlier_note() {
  local page=1 us listed count id
  us=$(api "$CI_API_V4_URL/user" | jq .id)
  while true; do
    listed=$(api "$notes?per_page=100&page=$page")
    count=$(jq length <<<"$listed")
    [ "$count" -gt 0 ] || return 0
    id=$(jq --arg marker "$marker" --argjson us "$us" \
      'first(.[] | select(.author.id == $us and (.body | startswith($marker))) | .id)' <<<"$listed")
    [ -z "$id" ] || break
    page=$((page + 1))
  done
  echo "$id"
}

[ -s "$2" ] || echo "There is no plan for \`$1\`: see the errors of the job." >"$2"
body=$(jq --raw-input --slurp --arg marker "$marker" '{body: ($marker + "\n" + .)}' "$2")
id=$(earlier_note)
if [ -n "$id" ]; then
  api --request PUT --data-binary @- "$notes/$id" <<<"$body" >/dev/null
else
  api --request POST --data-binary @- "$notes" <<<"$body" >/dev/null
fi
