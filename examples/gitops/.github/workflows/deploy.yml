name: Deploy one fleet

on:
  workflow_call:
    inputs:
      fleet:
        type: string
        required: true

permissions:
  contents: read

jobs:
  # Saves a plan, and applies it at once unless it needs an approval.
  plan:
    environment: merged # it has no reviewers, and keeps the token from other branches
    runs-on: ubuntu-24.04
    container: ${{ vars.SPACE_IMAGE }}
    env:
      SPACE_SERVER: ${{ vars.SPACE_SERVER }}
      SPACE_CA: ${{ vars.SPACE_CA }}
      SPACE_TOKEN: ${{ secrets.SPACE_APPLY_TOKEN }}
    timeout-minutes: 60
    outputs:
      needs-approval: ${{ steps.plan.outputs.needs-approval }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # to tell whether this commit is behind the one that was applied
          persist-credentials: false
      - id: plan
        uses: ./.github/actions/space
        with:
          command: plan
          folder: fleets/${{ inputs.fleet }}
          file: ${{ runner.temp }}/saved.plan
      - if: steps.plan.outputs.needs-approval == 'false'
        uses: ./.github/actions/space
        with:
          command: apply
          folder: fleets/${{ inputs.fleet }}
          file: ${{ runner.temp }}/saved.plan
      - if: steps.plan.outputs.needs-approval == 'true'
        uses: actions/upload-artifact@v4
        with:
          name: plan-${{ inputs.fleet }}
          path: ${{ runner.temp }}/saved.plan
          overwrite: true

  # Waits for the environment's required reviewers, who find the plan in the run's summary.
  approved:
    needs: plan
    if: needs.plan.outputs.needs-approval == 'true'
    environment: ${{ inputs.fleet }}
    runs-on: ubuntu-24.04
    container: ${{ vars.SPACE_IMAGE }}
    env:
      SPACE_SERVER: ${{ vars.SPACE_SERVER }}
      SPACE_CA: ${{ vars.SPACE_CA }}
      SPACE_TOKEN: ${{ secrets.SPACE_APPLY_TOKEN }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          name: plan-${{ inputs.fleet }}
          path: ${{ runner.temp }}
      - uses: ./.github/actions/space
        with:
          command: apply
          folder: fleets/${{ inputs.fleet }}
          file: ${{ runner.temp }}/saved.plan
