#!/usr/bin/env bash
# Another libz.so.1 may be loaded first, and it lacks the new names. `rename` warns, and `hide` changes the SONAME.
source "$(dirname "$0")/../prelude.sh"

opener
giver other/libz.so.1 f 1
giver t/libz.so.1 f 1
taker t/mod.so 'f()' t/libz.so.1 -Wl,-rpath,"$ORIGIN"
beside_another=(./opener local=other/libz.so.1 local=isolated/t/mod.so api)

exits 0 elfisolate rename --match f t
says 'would take its place' --soname-suffix
exits 127 "${beside_another[@]}"
says 'undefined symbol'

rm -r isolated
elfisolate hide --all --keep api t
lazy_and_eager 1 "${beside_another[@]}"
