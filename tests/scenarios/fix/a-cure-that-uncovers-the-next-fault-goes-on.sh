#!/usr/bin/env bash
# The first crash hides the second, since the third package is never reached.
source "$(dirname "$0")/../prelude.sh"
slow
source "$ROOT/tests/scenarios/fix/_site.sh"

llvm_package a 1 GLOBAL
llvm_package b 2 LOCAL
for name in old new; do
    giver "site/$name/libsolver.so.1" "${name}_solve" 7
    clib "site/$name/lib$name.so" "int ${name}_solve(void); int solve(void) { return ${name}_solve(); }" \
        "site/$name/libsolver.so.1" -Wl,-rpath,"$ORIGIN"
    package "$name" LOCAL "lib$name.so"
done
job='import a, b, old, new; print(b.lib.b_version(), old.lib.solve(), new.lib.solve())'
exits 134 python3 -c "$job"
before=$(snapshot)

exits 0 elfisolate fix --json --run -- python3 -c "$job"
json_is '[.cured[].finding.kind]' '["captured","same-soname"]'
lazy_and_eager '2 7 7' python3 -c "$job"
lazy_and_eager '2 7 7' python3 -c "import new, old, b, a; $job"
records_are_right

elfisolate undo site
same "$before" "$(snapshot)"
