#!/usr/bin/env bash
# For backtrace() and for gdb, which reads other tables. --keep-names names the frames.
source "$(dirname "$0")/../prelude.sh"
need gdb

flags=(-O2 -fomit-frame-pointer -fno-optimize-sibling-calls -s "-Wl,-rpath,$ORIGIN")
clib libbase.so '#include <execinfo.h>
    #include <signal.h>
    int in_base(void) { void *frames[20]; raise(SIGWINCH); return backtrace(frames, 20); }' "${flags[@]}"
clib libmid.so 'int in_base(void); int in_mid(void) { volatile char a[99]; return in_base() + (a[5] = 0); }' \
    libbase.so "${flags[@]}"
clib libtop.so 'int in_mid(void); int in_top(void) { return in_mid(); }' libmid.so "${flags[@]}"
opener
depth=$(./opener local=./libtop.so in_top)
[ "$depth" -ge 5 ]

frames() {
    gdb -batch -nx -ex 'handle SIGWINCH stop' -ex run -ex bt --args ./opener local="$1" in_top 2>&1 |
        awk '/^#/ && /libtop.so|main/ && !/libc/ { print $4 }' | xargs
}
elfisolate fuse --private 'libmid*' --private 'libbase*' libtop.so
prints "$depth" ./opener local=isolated/libtop.so in_top
same '?? ?? in_top main' "$(frames isolated/libtop.so)"
elfisolate fuse --private 'libmid*' --private 'libbase*' libtop.so --keep-names
same 'in_base in_mid in_top main' "$(frames isolated/libtop.so)"
