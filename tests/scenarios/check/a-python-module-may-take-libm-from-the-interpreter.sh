#!/usr/bin/env bash
# Every interpreter has loaded libm. Only m.so is a module, since PyInit_m matches its name.
source "$(dirname "$0")/../prelude.sh"

for name in m other; do
    clib $name.so 'double sin(double), x; int PyInit_m(void) { return sin(x); }'
done

exits 0 elfisolate check m.so
says '0 faults'
exits 1 elfisolate check other.so
says sin
