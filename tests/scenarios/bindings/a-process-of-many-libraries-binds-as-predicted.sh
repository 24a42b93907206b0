#!/usr/bin/env bash
# Past 32 objects, one table says which of them has a name. `xAz` and `xBY` have one GNU hash.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/bindings/_tracing.sh"

export LD_LIBRARY_PATH=$PWD
source_of() {
    local n=$1 twin=xAz
    [ $((n % 2)) = 0 ] || twin=xBY
    cat <<EOF
__attribute__((weak)) int own$n(void) { return 0; }
__attribute__((weak)) int shared$((n / 3))(void) { return 0; }
int variable$n = 1;
int own$((n % 40 + 1))(void);
__attribute__((weak)) int absent$n(void);
int ${twin}_$((n / 2))(void) { return 0; }
extern int unique$((n % 5));
asm(".data; .type unique$((n % 5)), @gnu_unique_object; .size unique$((n % 5)), 4; unique$((n % 5)): .long 1; .text");
int use$n(void) {
    return own$n() + own$((n % 40 + 1))() + shared$((n / 3))() + variable$n + absent$n() + ${twin}_$((n / 2))() + unique$((n % 5));
}
EOF
}

for n in {1..40}; do
    echo "NODE$n { unique*; };" > "node$n"
    clib "lib$n.so" "$(source_of "$n")" -Wl,--version-script="node$n"
done
program many 'extern int variable7; int own9(void) { return 1; } int main() { return variable7; }' -Wl,--no-as-needed lib{1..40}.so
binds_as_predicted ./many
grep -q 'lib5.so.*lib3.so.*shared1' real || fail "no library takes another's name"

# This one holds no hashes, and comes first with another's name.
clib lib1.so "$(source_of 1) __attribute__((weak)) int own30(void) { return 0; }" -Wl,--hash-style=sysv,--version-script=node1
binds_as_predicted ./many
grep -q 'lib30.so.*lib1.so.*own30' real || fail "lib30.so keeps its own name"
