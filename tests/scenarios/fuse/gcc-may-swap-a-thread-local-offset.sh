#!/usr/bin/env bash
# In a list of locations GCC writes the offset after the operation that takes it, as in libmpfr and FLINT.
source "$(dirname "$0")/../prelude.sh"

offsets() { readelf -wo "$1" | sed -n 's/.*DW_OP_form_tls_address; DW_OP_const8u: \([0-9]*\).*/\1/p' | sort -u; }
echo 'void sink(int x) {}' > sink.c
for value in '(x & 3) << mode' 'mode + 1'; do
    clib libdep.so "static __thread long mode; long *at(void) { return &mode; } void sink(int);
        int dep(int x) { sink(x); long unused = $value; sink(x); return x; }" sink.c -O2 -g
    same 0 "$(offsets libdep.so)"
    clib libuser.so '__thread int own[8] = {1}; int dep(int); int api(void) { return dep(own[0]); }' libdep.so -Wl,-rpath,"$ORIGIN"
    exits 0 elfisolate fuse --private 'libdep*' libuser.so -o fused.so
    same $((0x$(readelf -sW fused.so | awk '$8 == "mode" { print $2 }'))) "$(offsets fused.so)"
    differ 0 "$(offsets fused.so)"
    rm fused.so
done
