#!/usr/bin/env bash
# The fused file records each part's build ID and shift, and the line in docs/fuse.md gives gdb the frames.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fuse/_debug.sh"
need xz

pair -g -O2 -Wl,--build-id
objcopy --only-keep-debug before/libdep.so libdep.debug
strip before/lib*
id=$(readelf -n before/libdep.so | awk '/Build ID/ { print $3 }')
fuse_pair
json_is '[.files[].parts[].name]' '["libtop.so","libdep.so"]'
json_is '[.files[].parts[]][1].build_id' "$id"
strip after/libtop.so
exits 0 readelf -nW after/libtop.so
says "$(printf 'elfisolate-part 1 0x%016x %s libdep.so' "$(shift_of libdep.so)" "$id")"

stopped() { gdb -batch -nx -ex 'set breakpoint pending on' -ex 'break top_stop' -ex run "$@" after/main 2>&1; }
base=$(stopped -ex 'info proc mappings' | awk '/libtop.so$/ && $1 ~ /^0x/ && !found++ { print $1 }')
exits 0 stopped -ex "add-symbol-file libdep.debug -o $base+$(shift_of libdep.so)" -ex 'break dep_stop' -ex continue -ex bt
says 'dep_work (n=12)' 'debug.cpp:30'

# Fused again, it still says where the first parts are.
inner=$(shift_of libdep.so)
clib after/libouter.so 'int top_work(int); int outer(void) { return top_work(1); }' after/libtop.so -Wl,-rpath,"$ORIGIN"
exits 0 elfisolate fuse --json --private 'libtop*' after/libouter.so -o outer.so
json_is '.files[0].parts | [.[3].build_id, .[3].shift - .[1].shift]' "[\"$id\",$inner]"

# Fedora keeps the names of functions in a compressed section.
pair -O2
objcopy --only-keep-debug before/libdep.so mini
xz mini
strip before/lib*
objcopy --add-section .gnu_debugdata=mini.xz before/libdep.so
fuse_pair
exits 0 debugged after bt
says 'in dep_work ()' 'in top_work ()'
exits 0 nm after/libtop.so
says frame_dummy
