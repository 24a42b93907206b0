#!/usr/bin/env bash
# A recipe's steps give what their commands would, one after the other.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

HERE=-Wl,-rpath,$ORIGIN
# A provider that the step leaves out is outside its set, though another step edits it.
giver t/libdep.so f 1
taker t/libuser.so 'f()' t/libdep.so "$HERE"
recipe 'hide --match f --include libuser.so' 'set-runpath --add /extra'
refuses 1 elfisolate apply t -o out
says 'from t/libdep.so, which is outside the set'

# A library that one step adds gets its new name from the next.
taker t/libuser.so 'f()' "$HERE"
shows t/main 'api()' t/libuser.so t/libdep.so "$HERE"
recipe 'set-needed --add libdep.so --include libuser.so' 'set-soname --suffix x'
exits 0 elfisolate apply t -o out
lazy_and_eager 1 out/main
same libdep-x.so "$(dynamic NEEDED out/libuser-x.so | grep dep)"

# A name that one step has hidden holds nothing back.
fresh
for name in a b; do clib t/lib$name.so "int helper(void) { return 1; } int idle_$name; int ${name}_api(void) { return helper(); }"; done
echo '{ global: a_api; local: helper; };' > a.map
recipe 'apply-script a.map --include liba.so' 'hide --all --keep *_api'
exits 0 elfisolate apply t -o out
same b_api "$(exports out/libb.so)"
