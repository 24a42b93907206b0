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

# Or an archive and a link to it.
tar cf x-1.tar -C in .
ln -s x-1.tar x-0.tar
exits 0 elfisolate hide --match f --in-place x-*.tar
prints x-1.tar readlink x-0.tar
tar xf x-0.tar --one-top-level=unpacked
diff -r once unpacked
