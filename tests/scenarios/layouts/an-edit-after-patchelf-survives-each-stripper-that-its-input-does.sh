#!/usr/bin/env bash
# Some strippers break patchelf's output as it is. Those that do not must not break ours.
source "$(dirname "$0")/../prelude.sh"
need eu-strip llvm-strip ld.lld ld.mold
fetch TOOLS tools

probe() {
    case $1 in
        *.so) ./opener local="./$1" probe ;;
        *) "./$1" ;;
    esac
}
survives() { "$1" -o "stripped-$2" "$2" && [ "$(probe "stripped-$2" || true)" = 1 ]; }

# trial FILE ARGUMENT...
trial() {
    elfisolate "${@:2}" "$1" -o "out-$1"
    prints 1 probe "out-$1"
    for stripper in strip eu-strip llvm-strip; do
        if survives $stripper "$1"; then
            survives $stripper "out-$1" || fail "$stripper breaks $linker's $1 after: ${*:2}"
        fi
    done
}

opener
for linker in bfd lld mold; do
    kinds in.so 1 -fuse-ld=$linker -Wl,--build-id=none
    gcc -DID=1 "$T"/kinds/{program,kinds}.c -no-pie -fuse-ld=$linker -o in
    for file in in in.so; do
        "$TOOLS/env/bin/patchelf" --add-rpath "/$(seq -s/ 20)" --add-needed libm.so.6 $file
        trial $file hide --bind-self --runpath /x
        trial $file set-needed --add=lib{dl.so.2,rt.so.1,util.so.1,pthread.so.0,resolv.so.2,anl.so.1}
    done
done
