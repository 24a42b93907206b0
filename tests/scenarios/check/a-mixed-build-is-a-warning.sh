#!/usr/bin/env bash
# LD_LIBRARY_PATH wins over RUNPATH, so libhip.so gets another libcpu.so than the one beside it.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/check/_cures.sh"

opener
giver generic/libcpu.so build 1
giver rocm/libcpu.so build 2
clib rocm/libhip.so 'int build(void); int hip(void) { return build(); }' rocm/libcpu.so -Wl,-rpath,"$ORIGIN"
check=(env LD_LIBRARY_PATH=generic elfisolate check rocm/libhip.so)
use=(env LD_LIBRARY_PATH=generic ./opener local=rocm/libhip.so hip)
prints 1 "${use[@]}"

exits 0 "${check[@]}"
says warning 'another lies beside it' LD_LIBRARY_PATH
exits 1 "${check[@]}" --strict
each_cure_works 2 "${check[@]}" -- "${use[@]}"
