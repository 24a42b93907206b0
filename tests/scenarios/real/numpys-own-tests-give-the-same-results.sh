#!/usr/bin/env bash
# With everything hidden and its BLAS private. $NUMPY_TESTS may name other packages to test.
source "$(dirname "$0")/../prelude.sh"
fetch NUMPY numpy

read -ra packages <<< "${NUMPY_TESTS:-numpy.linalg numpy.fft}"

results_with() {
    rm -rf site
    python3 -m pip install -q --no-index --no-compile --find-links "$NUMPY" --target site "$1" pytest hypothesis
    PYTHONPATH=site python3 -m pytest -q -m 'not slow' --pyargs "${packages[@]}" > log || true
    tail -1 log | sed 's/ in .*//'
}

elfisolate hide --all --private 'libscipy_openblas*' --private 'libgfortran*' --private 'libquadmath*' \
    "$NUMPY"/numpy-*.whl
before=$(results_with "$NUMPY"/numpy-*.whl)
prints "$before" results_with isolated/*.whl
says ' passed'
