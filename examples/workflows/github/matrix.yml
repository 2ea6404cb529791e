# Keeps GitHub's matrix and runners. weft plans the sessions, supervises the jobs and gives one strict check.
# The spec's jobs must be on a pool of kind external.
name: build
on: [push, pull_request]

permissions:
  contents: read
  id-token: write # in place of a token

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      run: ${{ steps.plan.outputs.run }}
      matrix: ${{ steps.plan.outputs.matrix }}
      empty: ${{ steps.plan.outputs.empty }}
    steps:
      - uses: actions/checkout@v4
      - id: plan
        uses: OWNER/weft@main # where your copy of weft is
        with:
          url: ${{ vars.WEFT_URL }}
          command: plan

  build:
    needs: plan
    if: needs.plan.outputs.empty == 'false'
    name: ${{ matrix.jobs }}
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    runs-on: ubuntu-latest # a row has its jobs' values, so this can be one of them, such as matrix.runner
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/weft@main
        with:
          url: ${{ vars.WEFT_URL }}
          command: agent
          run: ${{ matrix.run }}
          share: ${{ matrix.share }}

  # Require this one check. Without always() it would be skipped after a failure, and GitHub counts that as a pass.
  gate:
    needs: [plan, build]
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4 # a fork's run has no daemon, so its gate reads the spec
      - uses: OWNER/weft@main
        with:
          url: ${{ vars.WEFT_URL }}
          command: gate
          run: ${{ needs.plan.outputs.run }}

  # Without this, the rows that never began would wait in weft until their pool's start-timeout.
  cancel:
    needs: [plan, build]
    if: cancelled() && needs.plan.outputs.run != ''
    runs-on: ubuntu-latest
    steps:
      - uses: OWNER/weft@main
        with:
          url: ${{ vars.WEFT_URL }}
          command: cancel
          run: ${{ needs.plan.outputs.run }}
