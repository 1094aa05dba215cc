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
    # This keeps an honest fork off the node. A hostile one can delete the line, so the repository's settings must
    # refuse its workflows as well.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted, space-node]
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
