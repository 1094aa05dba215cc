#!/usr/bin/env bash
# Puts the plan in file $1 on the pull request: in our earlier comment for this folder, if there is one.
set -euo pipefail
shopt -s inherit_errexit

marker="<!-- space plan: $FOLDER -->"
issues="$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues"

# The token stays off the command line, which every user of the machine can read.
api() {
  curl --silent --show-error --fail --max-time 60 --header @<(printf 'Authorization: Bearer %s\n' "$TOKEN") \
    --header 'Content-Type: application/json' "$@"
}

# Anyone can write the marker into a comment, so the author counts too.
earlier_comment() {
  local page=1 comments count id
  while true; do
    comments=$(api "$issues/$PULL_REQUEST/comments?per_page=100&page=$page")
    count=$(jq length <<<"$comments")
    [ "$count" -gt 0 ] || return 0
    id=$(jq --arg marker "$marker" \
      'first(.[] | select(.user.login == "github-actions[bot]" and (.body | startswith($marker))) | .id)' <<<"$comments")
    [ -z "$id" ] || break
    page=$((page + 1))
  done
  echo "$id"
}

[ -s "$1" ] || echo "There is no plan for \`$FOLDER\`: see the errors of the job." >"$1"
body=$(jq --raw-input --slurp --arg marker "$marker" '{body: ($marker + "\n" + .)}' "$1")
id=$(earlier_comment)
if [ -n "$id" ]; then
  api --request PATCH --data-binary @- "$issues/comments/$id" <<<"$body" >/dev/null
else
  api --request POST --data-binary @- "$issues/$PULL_REQUEST/comments" <<<"$body" >/dev/null
fi
