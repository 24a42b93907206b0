#!/usr/bin/env bash
# With LTO, the static of an inline function can come out GLOBAL. It is no sign of separate copies.
source "$(dirname "$0")/../prelude.sh"

opener
counter='int n asm("_ZZN3foo5countEvE1n");'
clib t/libcore.so "$counter"
for name in a b; do
    clib t/lib$name.so "$counter int $name(void) { return ++n; }" -Wl,--no-as-needed t/libcore.so -Wl,-rpath,"$ORIGIN"
done

elfisolate check t/liba.so
elfisolate hide --prefix foo:: t
for tree in t isolated/t; do
    lazy_and_eager '1 2' ./opener global=$tree/liba.so a local=$tree/libb.so b
done
