# The shape of numba-cuda-mlir's CI: hand-picked rows in ci/test-matrix.yml, where the GPU and the driver mode pick
# the pool. The list is a short one of our own, and the scripts in ci/ stand in for the build and the tests.
#   weft plan --config weftd.yml
#   weft plan --event '{"title": "Fix a typo [doc-only]"}'
#   weft run --pool local
name: numba-cuda-mlir
params:
  tier: {default: pull-request, values: [pull-request, nightly]}

# A run with no jobs fails, so the gate passes without tests only where the title asks for that.
allow-empty: contains(event.title, '[no-ci]')
defaults:
  if: ${{ !contains(event.title, '[no-ci]') && !contains(event.title, '[doc-only]') }}

x-linux: &linux
  from: {file: ci/test-matrix.yml, path: "linux.${{ params.tier }}"}
x-windows: &windows
  from: {file: ci/test-matrix.yml, path: "windows.${{ params.tier }}"}

tasks:
  # LLVM takes hours and rarely changes, so it is built again only when its pin or its script does.
  llvm-linux: &llvm
    matrix: *linux
    over: [ARCH]
    pool: linux-${{ matrix.ARCH }}
    run: ./ci/llvm.sh
    artifacts: llvm/*
    reuse: {paths: [ci/llvm.sh, ci/llvm-version]}
  llvm-windows:
    <<: *llvm
    matrix: *windows
    pool: windows-${{ matrix.ARCH }}

  # One wheel for each architecture and Python that some row tests.
  build-linux:
    matrix: *linux
    over: [ARCH, PY_VER]
    needs: llvm-linux
    pool: linux-${{ matrix.ARCH }}
    run: ./ci/build.sh
    artifacts: dist/*
  build-windows:
    matrix: *windows
    over: [ARCH, PY_VER]
    needs: llvm-windows
    pool: windows-${{ matrix.ARCH }}
    run: ./ci/build.sh
    artifacts: dist/*
    # Python ships no C++ runtime, so a wheel that needs one fails to load on a clean machine.
    check: {forbid: msvcp140.dll}

  test-linux:
    matrix: *linux
    needs: build-linux
    pool: ${{ matrix.FLAVOR || 'linux' }}-${{ matrix.ARCH }}-${{ matrix.GPU }}-${{ matrix.GPU_COUNT }}
    run: ./ci/test.sh
  test-windows:
    matrix: *windows
    needs: build-windows
    pool: windows-${{ matrix.ARCH }}-${{ matrix.GPU }}-${{ matrix.DRIVER_MODE }}
    run: ./ci/test.sh
  # The debugger is slow, so it gets the newest Python of each CUDA major version.
  test-debugger:
    matrix:
      from:
        file: ci/test-matrix.yml
        path: linux.${{ params.tier }}
        where: {ARCH: amd64, GPU: l4, LOCAL_CTK: 1}
        newest: [PY_VER, CUDA_VER]
        per: CUDA_VER:major
    needs: build-linux
    pool: linux-amd64-l4-1
    run: ./ci/test.sh

  docs:
    if: ${{ !contains(event.title, '[no-ci]') }}
    pool: linux-amd64
    run: echo "the documentation builds here"
