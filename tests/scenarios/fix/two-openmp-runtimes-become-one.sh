#!/usr/bin/env bash
# Each runtime aborts if another has started, as those of Intel and LLVM do.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

for pair in a:libomp.so b:libiomp5.so; do
    name=${pair%:*} runtime=site/${pair/://}
    clib "$runtime" '#include <stdlib.h>
        static int has_started;
        int omp_get_max_threads(void) {
            if (!has_started++ && getenv("OMP_STARTED")) abort(); return !setenv("OMP_STARTED", "", 1); }'
    clib "site/$name/lib$name.so" 'int omp_get_max_threads(void); int api(void) { return omp_get_max_threads(); }' \
        "$runtime" -Wl,-rpath,"$ORIGIN"
    package "$name" LOCAL "lib$name.so"
done
job='print(a.lib.api(), b.lib.api())'
exits 134 python3 -c "import a, b; $job"
exits 0 elfisolate fix --run -- python3 -c "import a, b; $job"
says 'second OpenMP runtime' 'make b share the libomp.so of a'
lazy_and_eager '1 1' python3 -c "import a, b; $job"
lazy_and_eager '1 1' python3 -c "import b, a; $job"
