#!/usr/bin/env bash
# The property test of testdata/packages/archives.py. $FIRST_SEED and $ROUNDS choose other rounds.
source "$(dirname "$0")/../prelude.sh"
need python3 bsdtar bzip2 xz zstd

giver outside/libout.so.1 out_f 1
# The run of zeros makes it sparse, so that a member which is edited is one too.
clib libdep.so.1 'char hole[1 << 17] = {1}; int dep_f(void) { return 7; }'
clib libtop.so 'int dep_f(void), out_f(void); int top(void) { return dep_f() + out_f(); }' \
    libdep.so.1 outside/libout.so.1 -Wl,-rpath,"$ORIGIN"
mv libdep.so.1{,.2}
LC_ALL=C.UTF-8 python3 "$T/packages/archives.py" "${FIRST_SEED:-0}" "${ROUNDS:-30}"
