#!/usr/bin/env bash
# Each conda package has its own placeholder, of any length, and paths.json lists one for a file.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/formats/_packages.sh"
need micromamba zip zstd bzip2

opener
long=/$(printf 'placehold_%.0s' {1..25})
short=/$(printf 'elsewhere_%.0s' {1..20})
for pair in "$long $short" "$short $long" "$long ${long:0:200}"; do
    read -r own theirs <<< "$pair"
    clib dep/lib/libdep.so.1 "int puts(const char *); int f(void) { return puts(\"$theirs/etc:$theirs/var\"); }"
    clib p/lib/libtop.so "int puts(const char *), f(void); int top(void) { puts(\"$own/share\"); return !f(); }" \
        dep/lib/libdep.so.1
    manifests write-conda dep dep "$theirs"
    manifests write-conda p top "$own"
    exits 0 elfisolate fuse --private 'libdep*' --library-path dep/lib p -o q
    manifests verify-conda q
    prints "$(jq -r '.paths[0].prefix_placeholder' q/info/paths.json) binary lib/libtop.so" cat q/info/has_prefix
    pack_conda q top-1-0
    conda_install env "$PWD/top-1-0.conda"
    prints "$PWD/env/share"$'\n'"$PWD/env/etc:$PWD/env/var"$'\n0' ./opener local=env/lib/libtop.so top
    rm -r env p q dep top-1-0.*
done
