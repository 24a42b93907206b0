#!/usr/bin/env bash
# Twelve libraries are edited, and twelve text files draw the same warning.
source "$(dirname "$0")/../prelude.sh"

giver p/libdep.so.1 dep_f 1
clib user.so 'int dep_f(void); int api(void) { return dep_f(); }' p/libdep.so.1 -Wl,-rpath,"$ORIGIN/.."
for number in {10..21}; do
    install -D user.so "p/$number/user.so"
    echo 'CDLL("libdep.so.1")' > "p/$number/load.py"
done

exits 0 elfisolate hide --private 'libdep*' p
same 'summary: 13 files edited, 13 symbols renamed, 1 new SONAME, 1 private copy, 1 warning' "$(tail -1 "$STDOUT")"
same 1 "$(count warning: "$STDERR")"
says 'p/10/load.py: it names libdep.so.1' 'the same for p/11/load.py' 'and 7 more'

exits 0 elfisolate hide --private 'libdep*' p --json
json_is '.warnings | length' 12

exits 0 elfisolate hide --private 'libdep*' user.so --library-path p
lacks summary
