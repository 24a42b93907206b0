#!/usr/bin/env bash
# libmid.so relies on the program's RPATH, and plugin.so on the program's exports. Neither would load alone.
source "$(dirname "$0")/../prelude.sh"

clib p/lib/libleaf.so 'int leaf;'
clib p/lib/libmid.so 'extern int leaf; int *mid = &leaf;' p/lib/libleaf.so
clib p/lib/plugin.so 'extern int host; int *use = &host;'
program p/host 'int host; extern int *mid; int main() { return *mid; }' -rdynamic p/lib/libmid.so \
    -Wl,--disable-new-dtags,-rpath,"$ORIGIN/lib",-rpath-link,p/lib
p/host
elfisolate check p

mkdir empty
exits 2 elfisolate check empty
says 'no dynamically linked ELF file'
