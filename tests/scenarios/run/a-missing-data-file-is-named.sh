#!/usr/bin/env bash
# A library aborts for want of a file beside it, with a word of that or without.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

for complaint in 'fprintf(stderr, "cannot read %s\n", path)' 0; do
    clib site/a/liba.so '#include <stdio.h>
        #include <stdlib.h>
        int api(void) {
            const char *path = "site/a/library/Kernels.dat";
            if (!fopen(path, "r")) '"$complaint"', abort();
            return 0;
        }'
    mkdir -p site/a/library
    touch site/a/library/{Kernels_gfx1100.dat,other.txt}
    package a LOCAL liba.so
    exits 1 elfisolate check --run -- python3 -c 'import a; a.lib.api()'
    says 'fault: a: site/a/library/Kernels.dat, which belongs with liba.so' Kernels_gfx1100.dat
    lacks other.txt
done

# The user's own typing mistake is no package's fault.
refuses 1 elfisolate fix --run -- python3 -c 'import a; open("data/input.csv")'
says 'a reason of its own'
lacks 'belongs with'
