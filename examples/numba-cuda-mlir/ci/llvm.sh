#!/usr/bin/env bash
# Stands in for the build of LLVM.
set -euo pipefail
mkdir "$WEFT_JOB_DIR/llvm"
echo "LLVM $(cat ci/llvm-version) for $MATRIX_ARCH" | tee "$WEFT_JOB_DIR/llvm/version.txt"
