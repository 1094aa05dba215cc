name: Drift

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: drift

jobs:
  drift:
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
          persist-credentials: false
      - uses: ./.github/actions/space
        with:
          command: drift
          folder: fleets/${{ matrix.fleet }}
          file: ${{ runner.temp }}/drift.html
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: drift-${{ matrix.fleet }}
          path: ${{ runner.temp }}/drift.html
          overwrite: true
