#!/usr/bin/env bash
# Stands in for the tests: it fails unless the wheel for this row has arrived.
set -euo pipefail
tar -xzOf "$WEFT_INPUTS"/*/"dist/$MATRIX_PY_VER-$MATRIX_ARCH.tar.gz"
echo "testing with CUDA $MATRIX_CUDA_VER on $MATRIX_GPU"
