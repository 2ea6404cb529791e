#!/usr/bin/env bash
# Stands in for the build of one wheel.
set -euo pipefail
cat "$WEFT_INPUTS"/*/llvm/version.txt
mkdir "$WEFT_JOB_DIR/dist"
echo "built for Python $MATRIX_PY_VER on $MATRIX_ARCH" | tee "$WEFT_JOB_DIR/built.txt"
tar -czf "$WEFT_JOB_DIR/dist/$MATRIX_PY_VER-$MATRIX_ARCH.tar.gz" -C "$WEFT_JOB_DIR" built.txt
