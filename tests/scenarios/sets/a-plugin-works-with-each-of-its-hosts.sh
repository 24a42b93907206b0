#!/usr/bin/env bash
# plugin.so imports f() without needing a library. Two programs define it, and a third has it from libhost.so.
source "$(dirname "$0")/../prelude.sh"

taker t/plugin.so 'f()'
for n in 1 2; do
    program t/host$n "int f(void) { return $n; }" "$T/opener.c" -rdynamic
done
giver t/libhost.so f 3
gcc "$T/opener.c" -Wl,--no-as-needed t/libhost.so -Wl,-rpath,"$ORIGIN" -o t/host3

elfisolate hide --match f t
for n in 1 2 3; do
    lazy_and_eager $n isolated/t/host$n local=isolated/t/plugin.so api
done
