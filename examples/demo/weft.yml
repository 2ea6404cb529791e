name: demo

# A plan never looks at the machine. ./run does, and sets `nvcc` and `pythons` to what it finds.
params:
  lto: {default: "off", values: ["on", "off"]}
  nvcc: {type: boolean, default: false, history: false}
  pythons: {default: "", history: false}

matrix:
  simd: [vec, novec]
  python: [3.10, 3.11, 3.12, 3.13, 3.14]

tasks:
  build:
    over: [simd]
    estimate: 15s
    cache: true
    env:
      VECTORISE: ${{ matrix.simd == 'vec' }}
    steps:
      - name: configure
        run: >
          cmake -B "$WEFT_JOB_DIR" -G Ninja -DCMAKE_BUILD_TYPE=Release
          -DCMAKE_INTERPROCEDURAL_OPTIMIZATION="$PARAM_LTO" -DTEXTSCAN_VECTORISE="$VECTORISE"
      - name: compile
        run: cmake --build "$WEFT_JOB_DIR"
      - name: test
        run: '"$WEFT_JOB_DIR/textscan_test"'
    artifacts: [textscan, libtextscan_c.*]

  check:
    over: [simd]
    needs: [build]
    share: python
    estimate: 1s
    run: python3 tests/check_library.py

  python:
    if: contains(params.pythons, matrix.python)
    because: the parameter `pythons` does not list their version; examples/demo/run lists those that are installed
    needs: [build]
    share: python
    estimate: 1s
    run: '"python$MATRIX_PYTHON" tests/check_library.py'

  # The kernel is compiled and not run, so this needs no GPU.
  cuda:
    over: []
    if: params.nvcc
    because: the parameter `nvcc` is false; examples/demo/run sets it where nvcc is installed
    estimate: 5s
    env: {WEFT_PROFILE: arch}
    run: >
      weft launch nvcc -c src/count.cu -o "$WEFT_JOB_DIR/count.o"
      -gencode arch=compute_75,code=sm_75 -gencode arch=compute_80,code=sm_80
    artifacts: [count.o]
