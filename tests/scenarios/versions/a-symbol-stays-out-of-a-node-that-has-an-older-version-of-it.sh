#!/usr/bin/env bash
# Moving f@@V2 to V1 would give two definitions of f@V1.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/versions/_two-versions.sh"

opener
two_versions libv.so
taker libu.so 'f()' libv.so -Wl,-rpath,"$ORIGIN"

leaves_f_alone() {
    exits 0 elfisolate "$@" libv.so libu.so
    says 'will not move'
    prints 2 ./opener local=isolated/libu.so api
    prints $'f@@V2\nf@V1' exports isolated/libv.so
}
leaves_f_alone add-version --node V1 --match f
leaves_f_alone apply-script script
