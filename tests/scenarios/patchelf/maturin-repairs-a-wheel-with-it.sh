#!/usr/bin/env bash
# maturin bundles a library by the same means as auditwheel.
source "$(dirname "$0")/../prelude.sh"
slow
source "$ROOT/tests/scenarios/packages/_fixtures.sh"
source "$ROOT/tests/scenarios/patchelf/_stand-in.sh"

unpacked_wheel
stand_in
cp -r "$T/wheel/maturin" crate

env -C crate -u CARGO_TARGET_DIR LD_LIBRARY_PATH="$PWD/outside" RUSTFLAGS="-L $PWD/outside" \
    maturin build -q --auditwheel repair -o ../repaired
rm -r outside
grep -q -e --replace-needed calls
prints 1 answer_of repaired/*.whl
