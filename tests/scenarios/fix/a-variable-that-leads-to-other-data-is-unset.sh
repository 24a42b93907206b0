#!/usr/bin/env bash
# Another installation's variable leads a package's library to data that it refuses.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

clib site/map/libmap.so '#include <stdio.h>
#include <stdlib.h>
int api(void) { char *place = getenv("MAP_DATA"); return place && printf("%s/map.db is too old\n", place); }'
package map LOCAL libmap.so
mkdir other
touch other/map.db
job=(python3 -c 'import map; exit(map.lib.api())')
exits 0 "${job[@]}"

export MAP_DATA=$PWD/other
exits 1 "${job[@]}"
refuses 1 elfisolate fix --run -- "${job[@]}"
says 'MAP_DATA leads libmap.so to other/map.db' 'env -u MAP_DATA python3'
exits 0 bash -c "$(tail -n 1 "$STDOUT")"
