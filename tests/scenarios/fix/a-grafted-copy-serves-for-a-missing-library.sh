#!/usr/bin/env bash
# A wheel's repair gave a library a hash, and left one of its users with the old name.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

giver build/libtasks.so.2 f 7
taker site/kit/libkit.so 'f()' build/libtasks.so.2
giver site/kit/libs/libtasks-0123abcd.so.2 f 7
package kit LOCAL libkit.so
job=(python3 -c 'import kit; print(kit.lib.api())')
exits 1 "${job[@]}"
exits 0 elfisolate fix --run -- "${job[@]}"
says 'make kit take its own libtasks-0123abcd.so.2'
lazy_and_eager 7 "${job[@]}"
