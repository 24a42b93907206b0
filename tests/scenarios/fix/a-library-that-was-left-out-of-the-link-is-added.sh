#!/usr/bin/env bash
# The module was built with OpenMP, and linked without.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

clib site/a/liba.so 'int omp_get_thread_num(void); int api(void) { return omp_get_thread_num() + 3; }'
package a LOCAL liba.so
job=(python3 -c 'import a; print(a.lib.api())')
fails "${job[@]}"
exits 0 elfisolate fix --run -- "${job[@]}"
says 'link a to' libgomp.so.1
lazy_and_eager 3 "${job[@]}"
