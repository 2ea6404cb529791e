name: long-build
tasks:
  kernels:
    resume: 8
    steps:
      - {name: configure, run: cmake -B "$WEFT_JOB_DIR" -G Ninja}
      - {name: compile, run: cmake --build "$WEFT_JOB_DIR", spread: true}
      - {name: test, run: '"$WEFT_JOB_DIR/sorters"'}
