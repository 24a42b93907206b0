#!/usr/bin/env bash
# auditwheel finds `patchelf` on the PATH, checks its version, and uses it to bundle a library.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/packages/_fixtures.sh"
source "$ROOT/tests/scenarios/patchelf/_stand-in.sh"

unpacked_wheel
stand_in
wheel pack w
fails answer_of "$WHEEL"

LD_LIBRARY_PATH=$PWD/outside auditwheel repair --plat manylinux_2_34_x86_64 "$WHEEL"
rm -r outside
grep -q -e --replace-needed calls
prints 1 answer_of wheelhouse/*.whl
