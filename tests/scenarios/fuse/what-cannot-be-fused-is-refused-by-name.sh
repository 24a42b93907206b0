#!/usr/bin/env bash
# Each refusal points to hide, which does the job.
source "$(dirname "$0")/../prelude.sh"
need i686-linux-gnu-gcc

is_refused() {
    refuses 1 elfisolate fuse --private 'libdep*' "$1"
    says "$2" 'elfisolate hide'
    elfisolate hide --private 'libdep*' "$1"
    fresh
}

giver libdep.so f 1
program app 'int f(void); int main(void) { return f(); }' libdep.so -Wl,-rpath,"$ORIGIN"
is_refused app 'is a program'

CC=i686-linux-gnu-gcc giver libdep.so f 1
CC=i686-linux-gnu-gcc taker libuser.so 'f()' libdep.so -Wl,-rpath,"$ORIGIN"
is_refused libuser.so i686

clib libdep.so 'int f(void) { return 1; } __asm__(".text; .quad f");' -Wl,-z,notext
taker libuser.so 'f()' libdep.so -Wl,-rpath,"$ORIGIN"
is_refused libuser.so 'text relocations'

# dlopen has room for the user's four bytes, but not for the megabyte that would join them.
clib libdep.so '__thread char large[1 << 20]; int f(void) { return large[5]; }'
clib libuser.so 'int f(void); static __thread int own __attribute__((tls_model("initial-exec")));
    int api(void) { return f() + ++own; }' libdep.so -Wl,-rpath,"$ORIGIN"
opener
prints 1 ./opener local=./libuser.so api
elfisolate fuse --private 'libdep*' --force libuser.so -o forced.so 2> /dev/null
fails ./opener local=./forced.so api
is_refused libuser.so initial-exec
