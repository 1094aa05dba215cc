name: Plan

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: plan-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  plan:
    # A fork's workflows get no secret, so they have no token.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-24.04
    container: ${{ vars.SPACE_IMAGE }}
    env:
      SPACE_SERVER: ${{ vars.SPACE_SERVER }}
      SPACE_CA: ${{ vars.SPACE_CA }}
      SPACE_TOKEN: ${{ secrets.SPACE_PLAN_TOKEN }}
    timeout-minutes: 15
    strategy:
      fail-fast: false
      matrix:
        fleet: [staging, production]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # to tell whether this commit is behind the one that was applied
          persist-credentials: false
      - uses: ./.github/actions/space
        with:
          command: comment
          folder: fleets/${{ matrix.fleet }}
