#!/usr/bin/env bash
# Under qemu, with SVE, and with branch protection.
# shellcheck disable=SC2034
source "$(dirname "$0")/../prelude.sh"
slow
source "$ROOT/tests/scenarios/stub/_trials.sh"
need aarch64-linux-gnu-g++ eu-elflint

on_machine aarch64-linux-gnu aarch64
SEARCH=(--sysroot /usr/aarch64-linux-gnu)
first_calls_are_safe
libc_is_shared
exceptions_cross -O0
is_well_formed namespace/libreal.so
pair vectors.c -march=armv8.2-a+sve
stubbed_prints 81

fresh
clib t/libreal.so 'int api(void) { return 7; }' -mbranch-protection=standard -nostartfiles
program main 'int api(void); int main(void) { return api() - 7; }' t/libreal.so -Wl,-rpath,"$ORIGIN/chosen"
stubbed_prints ''
run readelf -n namespace/libreal.so
says 'BTI, PAC'
