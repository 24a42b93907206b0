#!/usr/bin/env bash
# The second user gets the first one's libsolver.so.1.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/check/_cures.sh"

opener
for n in 1 2; do
    giver $n/libsolver.so.1 solve $n
    clib $n/libuser$n.so "int solve(void); int f$n(void) { return solve(); }" $n/libsolver.so.1 -Wl,-rpath,"$ORIGIN"
done
check=(elfisolate check 1/libuser1.so 2/libuser2.so)
use=(./opener local=1/libuser1.so local=2/libuser2.so f1 f2)
prints '1 1' "${use[@]}"

exits 1 "${check[@]}"
says 'another file of that SONAME'
each_cure_works '1 2' "${check[@]}" -- "${use[@]}"
