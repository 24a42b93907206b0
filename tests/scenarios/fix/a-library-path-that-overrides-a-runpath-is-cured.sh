#!/usr/bin/env bash
# LD_LIBRARY_PATH leads to an older build than the one that the package brought.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

giver toolkit/liblink.so.1 f 1
giver site/link/liblink.so.1 g 2
taker site/sparse/libsparse.so 'g()' site/link/liblink.so.1 -Wl,-z,now,--enable-new-dtags,-rpath,"$ORIGIN/../link"
package sparse LOCAL libsparse.so
job=(env LD_LIBRARY_PATH=toolkit python3 -c 'import sparse; print(sparse.lib.api())')
exits 1 "${job[@]}"
says 'undefined symbol'

exits 1 elfisolate check --run -- "${job[@]}"
says 'though another lies on its own search path' '1 fault'
elfisolate fix --run -- "${job[@]}"
lazy_and_eager 2 "${job[@]}"
records_are_right
