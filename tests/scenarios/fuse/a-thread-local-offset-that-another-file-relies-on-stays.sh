#!/usr/bin/env bash
# Under -Bsymbolic, lld looks up the file of a UNIQUE thread-local variable, and keeps its own offset in that.
source "$(dirname "$0")/../prelude.sh"
need ld.lld

DEPTH='inline thread_local int depth;'
opener
clib t/libpart.so '__thread int own[8] = {1}; int part(void) { return own[0]; }'
cxxlib t/user.so -std=c++17 -xc++ - -xnone t/libpart.so -Wl,-rpath,"$ORIGIN" \
    <<< "$DEPTH"' extern "C" { int part(); int user() { return depth += 4 * part(); } }'
cxxlib t/other.so -std=c++17 -xc++ - -xnone -fuse-ld=lld -Wl,-Bsymbolic <<< "$DEPTH"' extern "C" int other() { return ++depth; }'
lazy_and_eager '4 5' ./opener global=t/user.so local=t/other.so user other

refuses 1 elfisolate fuse --private libpart.so t -o out
says 'no longer shares depth with t/other.so'
exits 0 elfisolate fuse --private libpart.so t -o out --allow state-no-longer-shared
prints '4 2' ./opener global=out/user.so local=out/other.so user other
