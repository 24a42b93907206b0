#!/usr/bin/env bash
# A wheel has no links, so it holds libuser.so and libuser.so.1 as copies. Both must follow an edit of their library.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

giver site/kit/libcore.so.1 f 7
taker site/kit/libuser.so.1 'f()' site/kit/libcore.so.1 -Wl,-rpath,"$ORIGIN"
cp site/kit/libuser.so.1 site/kit/libuser.so
package kit LOCAL libuser.so.1

exits 0 elfisolate hide --match f --in-place site/kit/libcore.so.1
lazy_and_eager 7 python3 -c 'import kit; print(kit.lib.api())'
cmp site/kit/libuser.so site/kit/libuser.so.1
records_are_right
