#!/usr/bin/env bash
# Each of these would set up the original, while the user reads the part.
source "$(dirname "$0")/../lookups/_fixtures.sh"

export PYTHONDONTWRITEBYTECODE=1
# is_refused COMMAND...   It prints 7. Accepting the risk shows that the refusal is needed.
is_refused() {
    prints 7 "$@"
    refuses 1 elfisolate fuse --private libdep.so --in-place t
    lacks --into
    refuses 1 elfisolate fuse --private libdep.so --into libuser.so --in-place t --json
    json_is .error.code two-copies
    exits 0 elfisolate fuse --private libdep.so --into libuser.so --in-place t --allow two-copies
    prints 0 "$@"
    fresh
}
# files [START]   START is run by the part's f().
files() {
    seeker t/libdep.so "#include <glob.h>
        static int state; int set(void) { return state = 7; } int f(void) { ${1:-}; return state; }" -O2
    taker t/libuser.so 'f()' t/libdep.so "$HERE"
    clib t/plugins/libother.so 'int set(void); __attribute__((constructor)) int start(void) { return set(); }' \
        t/libdep.so -Wl,-rpath,"$ORIGIN/.."
}
paths=-Wl,-rpath,$ORIGIN:$ORIGIN/plugins

files
printer t/main '(call_in("libother.so", "start"), call_in("libuser.so", "api"))' "$paths"
is_refused t/main

files
clib t/libmiddle.so 'int api(void); int middle(void) { return api(); }' t/libuser.so "$HERE"
printer t/main '({ int middle(void); middle(); })' -Wl,--no-as-needed t/libmiddle.so t/plugins/libother.so "$paths"
is_refused t/main

files 'glob_t all; glob(beside("plugins/*.so"), 0, 0, &all); dlopen(all.gl_pathv[0], RTLD_NOW)'
printer t/main 'api()' t/libuser.so "$HERE"
is_refused t/main

files
echo 'import ctypes; ctypes.CDLL("t/plugins/libother.so"); print(ctypes.CDLL("t/libuser.so").api())' > t/script.py
is_refused python3 t/script.py

# Nothing loads these together.
files
program t/main 'int api(void); int main(void) { return api(); }' t/libuser.so "$HERE"
refuses 1 elfisolate fuse --private libdep.so t -o out
says 'as in --into libuser.so'
exits 0 elfisolate fuse --private libdep.so --into libuser.so t -o out
lazy_and_eager '' out/main

# The loader chooses among the builds of a part.
giver t/glibc-hwcaps/x86-64-v2/libdep.so f 2
refuses 1 elfisolate fuse --private libdep.so --into libuser.so t -o other
says glibc-hwcaps/x86-64-v2/libdep.so

# The program lists a folder of plugins.
fresh
files
printer t/main '({ glob_t all; glob("t/p*/*", 0, 0, &all); dlopen(all.gl_pathv[0], RTLD_NOW); api(); })' \
    -include glob.h -D_GNU_SOURCE t/libuser.so "$HERE"
is_refused t/main

# A library that names the part and never uses it has no state to lose. Nor does a comment open anything.
files
rm -r t/plugins
giver t/libidle.so idle 0 -Wl,--no-as-needed t/libdep.so "$HERE"
program t/main 'int api(void), idle(void); int main(void) { return api() + idle(); }' t/libidle.so t/libuser.so "$HERE"
printf 'import ctypes\n# set comes from "libdep.so"\ndef set(): pass\n' > t/script.py
exits 0 elfisolate fuse --private libdep.so --into libuser.so t -o out
lazy_and_eager '' out/main

# Python would start the original, and then the part.
seeker t/libdep.so '__attribute__((constructor)) static void start(void) { puts("started"); } int f(void) { return 0; }'
rm t/libidle.so t/main
echo 'import ctypes; [ctypes.CDLL("t/" + name) for name in ("libdep.so", "libuser.so")]' > t/script.py
prints started python3 t/script.py
refuses 1 elfisolate fuse --private libdep.so t -o other
says 'script.py: it may open libdep.so by name'

# No Python loads the modules of two.
fresh
giver t/libdep.so f 1
for python in 311 312; do clib "t/m.cpython-$python.so" 'int f(void); int PyInit_m(void) { return f(); }' t/libdep.so "$HERE"; done
exits 0 elfisolate fuse --private libdep.so --into 'm.*' t -o out
