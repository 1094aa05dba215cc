name: space
description: Plans, applies or looks for drift in one fleet, through the server that SPACE_SERVER names.

inputs:
  command:
    description: >-
      comment: post the plan on the pull request. plan: save it as `file`. apply: apply `file`.
      drift: write the report's page to `file`, and fail if there is drift.
    required: true
  folder:
    description: The fleet's folder.
    required: true
  file:
    description: The saved plan, or the drift report.
    default: ""
  fail-on:
    description: What makes a plan need an approval.
    default: widen,destroy,replace,behind
  token:
    description: Writes the comment.
    default: ${{ github.token }}

outputs:
  needs-approval:
    description: '"true" or "false", after plan.'
    value: ${{ steps.space.outputs.needs-approval }}

runs:
  using: composite
  steps:
    # Values reach the scripts through the environment alone, where no shell takes them for code.
    - id: space
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        FOLDER: ${{ inputs.folder }}
        FILE: ${{ inputs.file }}
        FAIL_ON: ${{ inputs.fail-on }}
      run: exec bash "$GITHUB_ACTION_PATH/run.sh"

    # Also after a plan that failed, or the comment would still show an earlier one.
    - if: ${{ !cancelled() && inputs.command == 'comment' }}
      shell: bash
      env:
        FOLDER: ${{ inputs.folder }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        TOKEN: ${{ inputs.token }}
      run: bash "$GITHUB_ACTION_PATH/comment.sh" "$RUNNER_TEMP/plan.md"
