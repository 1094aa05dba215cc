#!/usr/bin/env bash
# Runs one command of the action. Reports go to files, never through another program into the log: there, their text
# could pass for a command to the runner.
set -euo pipefail

# A workflow gives a variable that the repository lacks as empty. A server with a public certificate needs none.
[ -n "${SPACE_CA:-}" ] || unset SPACE_CA

status=0
case $COMMAND in
  comment)
    space plan "$FOLDER" --without-secrets --format markdown >"$RUNNER_TEMP/plan.md"
    ;;
  plan)
    space plan "$FOLDER" --format markdown --out "$FILE" --fail-on "$FAIL_ON" >>"$GITHUB_STEP_SUMMARY" || status=$?
    case $status in
      0) echo needs-approval=false >>"$GITHUB_OUTPUT" ;;
      3) echo needs-approval=true >>"$GITHUB_OUTPUT" ;;
      *) exit "$status" ;;
    esac
    ;;
  apply)
    # With exec, the signal of a cancelled job reaches space, which then has the server stop and free the lock.
    exec space apply "$FILE" --lock-timeout 10m
    ;;
  drift)
    space drift "$FOLDER" --without-secrets --format html >"$FILE" || true
    space drift "$FOLDER" --without-secrets --format markdown >>"$GITHUB_STEP_SUMMARY"
    ;;
  *)
    echo "The command must be comment, plan, apply or drift." >&2
    exit 1
    ;;
esac
