# A build that is longer than GitHub's six hours, with no daemon. Each leg starts the script from its top, and fetches
# what the legs before it compiled. A leg is skipped once the build is done; copy the last one for more.
name: build
on: [push, pull_request]

jobs:
  leg-1:
    runs-on: ubuntu-latest
    env: {LEG: 1}
    outputs: &outputs
      unfinished: ${{ steps.build.outputs.unfinished }}
    steps: &steps
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install -y ccache
      - id: build
        uses: OWNER/weft@main # where your copy of weft is
        with:
          exec: ./build.sh
          task: build
          until: 5h30m # leaves time for the other steps, and to save the compiles
          leg: ${{ env.LEG }}
      - if: steps.build.outputs.built == 'true'
        uses: actions/upload-artifact@v4
        with: {name: dist, path: dist}

  leg-2:
    needs: leg-1
    if: "!cancelled() && needs.leg-1.outputs.unfinished == 'true'"
    runs-on: ubuntu-latest
    env: {LEG: 2}
    outputs: *outputs
    steps: *steps

  leg-3:
    needs: leg-2
    if: "!cancelled() && needs.leg-2.outputs.unfinished == 'true'"
    runs-on: ubuntu-latest
    env: {LEG: 3}
    outputs: *outputs
    steps: *steps

  leg-4:
    needs: leg-3
    if: "!cancelled() && needs.leg-3.outputs.unfinished == 'true'"
    runs-on: ubuntu-latest
    env: {LEG: 4}
    outputs: *outputs
    steps: *steps

  # Require this check, and no leg: one that leaves the build unfinished passes.
  gate:
    needs: [leg-1, leg-2, leg-3, leg-4]
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: OWNER/weft@main
        with:
          command: gate
          needs: ${{ toJSON(needs) }}
