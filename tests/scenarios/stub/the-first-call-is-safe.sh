#!/usr/bin/env bash
# Arguments, errno, threads, fork, a constructor that calls back, and exceptions.
# shellcheck disable=SC2034
source "$(dirname "$0")/../prelude.sh"
slow
source "$ROOT/tests/scenarios/stub/_trials.sh"
need qemu-x86_64

first_calls_are_safe
exceptions_cross -O0
exceptions_cross -fno-plt -O2

# A processor with no XSAVE.
pair calls.c
RUN=(qemu-x86_64 -cpu qemu64)
stubbed_prints right registers
pair vectors.c -mavx
RUN=(qemu-x86_64 -cpu max)
stubbed_prints 81

# An unwinder gets from a constructor through the stub to the program.
fresh
RUN=()
clib t/libreal.so '#include <execinfo.h>
__attribute__((constructor)) static void start(void) { void *frames[64]; backtrace_symbols_fd(frames, backtrace(frames, 64), 1); }
int api(void) { return 0; }'
program main 'int api(void); int main(void) { return api(); }' t/libreal.so -rdynamic
for mode in "${MODES[@]}"; do
    stub_as "$mode" t/libreal.so
    exits 0 env LD_LIBRARY_PATH="$mode" ./main
    says '(main+'
done
