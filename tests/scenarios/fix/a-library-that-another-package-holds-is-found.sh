#!/usr/bin/env bash
# It is needed, opened by name, or opened by Python itself, and no search path leads to it.
source "$(dirname "$0")/../prelude.sh"
slow
source "$ROOT/tests/scenarios/fix/_site.sh"

giver site/vendor/lib/libruntime.so.12 f 7
package vendor LOCAL
taker site/needs/libneeds.so 'f()' site/vendor/lib/libruntime.so.12
package needs LOCAL libneeds.so
clib site/opens/libopens.so '#include <dlfcn.h>
    int api(void) { return dlopen("libruntime.so.12", RTLD_NOW) ? 7 : 0; }' -ldl
package opens LOCAL libopens.so

for name in needs opens; do
    job=(python3 -c "import $name; assert $name.lib.api() == 7")
    fails "${job[@]}"
    exits 0 elfisolate fix --run -- "${job[@]}"
    says "lib$name.so $name libruntime.so.12" "give $name a search path to site/vendor/lib/libruntime.so.12"
    lazy_and_eager '' "${job[@]}"
    same "$ORIGIN/../vendor/lib" "$(dynamic RPATH "site/$name/lib$name.so")"
done
records_are_right

elfisolate undo site
exits 1 elfisolate check site/needs/libneeds.so
eval "$(sed -n 's/^  cure  *//p' "$STDOUT")"
prints 7 python3 -c 'import needs; print(needs.lib.api())'

mv site/vendor/lib/libruntime.so.{12,13}
refuses 1 elfisolate fix --run -- python3 -c 'import opens; assert opens.lib.api()'
says 'libopens.so opens libruntime.so.12, which is not found' libruntime.so.13 'a reason of its own'
