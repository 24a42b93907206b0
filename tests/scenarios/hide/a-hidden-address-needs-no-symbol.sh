#!/usr/bin/env bash
# Its relocation becomes RELATIVE, and is counted, as in a relink. Calls stay lazy.
source "$(dirname "$0")/../prelude.sh"
need ld.lld

relative() { readelf -Wr "$1" | count _RELATIVE; }
counted() { readelf -Wd "$1" | awk '/RELACOUNT/ { print $3 }'; }

opener
kinds librival.so 2
for linker in bfd lld; do
    kinds libown.so 1 -fuse-ld=$linker
    kinds relinked.so 1 -fuse-ld=$linker -Wl,--no-relax,--version-script=<(echo '{ global: probe; local: *; };')
    elfisolate hide --prefix dep_ libown.so
    [ "$(relative isolated/libown.so)" -gt "$(relative libown.so)" ]
    same "$(relative relinked.so)" "$(relative isolated/libown.so)"
    same "$(counted relinked.so)" "$(counted isolated/libown.so)"
    lazy_and_eager 1 ./opener global=./librival.so local=isolated/libown.so probe
done
