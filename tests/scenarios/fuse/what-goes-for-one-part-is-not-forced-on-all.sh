#!/usr/bin/env bash
# Initial-exec access from another file, `-z initfirst`, and the mark that DT_RELR needs.
source "$(dirname "$0")/../prelude.sh"

HERE=-Wl,-rpath,$ORIGIN
opener
reader='extern __thread int small __attribute__((tls_model("initial-exec")));'
# overflows ROOT   It opens today, and would not with one block of thread-local variables.
overflows() {
    prints 3 ./opener local="t/$1" api
    refuses 1 elfisolate fuse --private libdep.so --into libuser.so t -o out --json
    json_is .error.code static-tls
    exits 0 elfisolate fuse --private libdep.so --into libuser.so t -o out --force
    fails ./opener local="out/$1" api
    rm -r t out
}
clib t/libdep.so '__thread int small = 3;'
clib t/libuser.so "$reader __thread char large[1 << 16]; int api(void) { return small + large[1]; }" t/libdep.so "$HERE"
overflows libuser.so

clib t/libdep.so '__thread char large[1 << 16]; int f(void) { return large[1]; }'
clib t/libuser.so '__thread int small = 3; int f(void); int g(void) { return f(); }' t/libdep.so "$HERE"
clib t/libtop.so "$reader int g(void); int api(void) { return small + g(); }" t/libuser.so "$HERE"
overflows libtop.so

clib libdep.so 'int getpid(void); int f(void) { return getpid() > 0; }'
taker libuser.so 'f()' libdep.so "$HERE" -Wl,-z,initfirst
refuses 1 elfisolate fuse --private libdep.so libuser.so -o out/
says initfirst

# Only the part takes a version from libc.
clib libuser.so 'int f(void); int api(void) { return f(); }' -Wl,--as-needed,-z,pack-relative-relocs libdep.so "$HERE"
exits 0 elfisolate fuse --private libdep.so libuser.so -o out/
lazy_and_eager 1 ./opener local=out/libuser.so api

# The order in which the parts of an earlier fusion end after dlopen.
fresh
ending='int putchar(int); __attribute__((destructor)) static void end(void) { putchar(ID); }'
clib liba.so "$ending int g(void) { return 7; }" -DID=97
clib libb.so "$ending int g(void); int h(void) { return g(); }" -DID=98
clib libdep.so 'int h(void); int f(void) { return h(); }' -Wl,--no-as-needed liba.so libb.so "$HERE"
taker libuser.so 'f()' libdep.so "$HERE"
exits 0 elfisolate fuse --private 'lib?.so' --in-place libdep.so
refuses 1 elfisolate fuse --private libdep.so libuser.so -o out/
says 'all in one run'

# One step removes all that --emit-relocs has left.
giver libdep.so f 7 -Wl,--emit-relocs
refuses 1 elfisolate fuse --private libdep.so libuser.so -o out/
says "objcopy --remove-relocations='*'"
objcopy --remove-relocations='*' libdep.so
exits 0 elfisolate fuse --private libdep.so libuser.so -o out/
