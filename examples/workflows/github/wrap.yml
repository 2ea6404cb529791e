# A workflow that keeps its matrix, actions and containers. One step is wrapped, and one job is new.
# It needs no daemon, secret or permission.
name: build
on: [push, pull_request]

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        python: ["3.12", "3.13"]
        simd: [vec, novec]
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install -y ccache
      - uses: OWNER/weft@main # where your copy of weft is
        with:
          exec: ./build.sh ${{ matrix.python }} ${{ matrix.simd }}

  gate:
    needs: build
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: OWNER/weft@main
        with:
          command: gate
          needs: ${{ toJSON(needs) }}
