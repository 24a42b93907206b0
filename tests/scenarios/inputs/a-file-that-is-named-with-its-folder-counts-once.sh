#!/usr/bin/env bash
# A glob may match a folder and what is in it.
source "$(dirname "$0")/../prelude.sh"

clib in/lib/liba.so 'int f(void) { return 1; } int g(void) { return 2; }'
taker in/lib/libb.so 'f()' in/lib/liba.so -Wl,-rpath,"$ORIGIN"
cp -a in once
exits 0 elfisolate hide --match f --in-place once
for inputs in 't t/lib/liba.so' 't/lib/liba.so t' 't t/' 't/lib t'; do
    rm -rf t && cp -a in t
    # shellcheck disable=SC2086
    exits 0 elfisolate hide --match f --in-place $inputs
    lacks 'no longer shares'
    same 1 "$(count liba.so "$STDOUT")"
    diff -r once t
done
