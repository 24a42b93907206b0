#!/usr/bin/env bash
# A package has its own operator new, and inlines its operator delete. libstdc++ is global, and takes the first.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

cat > own.cpp <<'END'
extern "C" void abort();
extern "C" void *dlsym(void *, const char *);
// As a JIT's table of library functions does.
void *jit() { return dlsym(0, "_Znwm"); }
static char pool[64];
void *operator new(unsigned long) { return pool; }
extern "C" int api() {
    if (new int != (void *)pool) abort();
    return 4;
}
END
CC=gcc lib site/own/libown.so own.cpp
giver site/first/libfirst.so f 1 -Wl,--no-as-needed -lstdc++
package own LOCAL libown.so
package first GLOBAL libfirst.so

prints 4 python3 -c 'import own; print(own.lib.api())'
job=(python3 -c 'import first, own; print(own.lib.api())')
exits 134 "${job[@]}"
exits 0 elfisolate fix --run -- "${job[@]}"
says 'libown.so has its own operator new'
lazy_and_eager 4 "${job[@]}"
