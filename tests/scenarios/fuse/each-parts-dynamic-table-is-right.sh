#!/usr/bin/env bash
# Code that reads its own _DYNAMIC finds the fused file's name, symbols and lazy calls there.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fuse/_machines.sh"

trial() {
    local flags=("$T/fuse/dynamic.c" "-Wl,-z,lazy,-rpath,$ORIGIN" "$@")
    lib libbase.so -DSELF=base "${flags[@]}" -Wl,--hash-style=sysv -DHASH=DT_HASH
    lib libmid.so -DSELF=mid -DNEXT=base "${flags[@]}" libbase.so
    lib libtop.so -DSELF=top -DNEXT=mid "${flags[@]}" libmid.so
    opener
    lazy_and_eager 'libtop.so libmid.so libbase.so 3' "${RUN[@]}" ./opener local=./libtop.so top
    elfisolate fuse --private 'libmid*' --private 'libbase*' libtop.so -o once.so
    mkdir -p steps
    elfisolate fuse --private 'libbase*' libmid.so -o steps/libmid.so
    cp libtop.so steps
    elfisolate fuse --private 'libmid*' steps/libtop.so -o twice.so
    for file in once.so twice.so; do
        lazy_and_eager 'libtop.so libtop.so libtop.so 3' "${RUN[@]}" ./opener local=./$file top
    done
}
on_both_machines trial
for linker in gold lld mold; do trial -fuse-ld=$linker; done
on_musl
trial
