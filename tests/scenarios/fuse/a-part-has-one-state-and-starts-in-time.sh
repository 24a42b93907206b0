#!/usr/bin/env bash
source "$(dirname "$0")/../lookups/_fixtures.sh"

# is_refused BEFORE AFTER CODE   Accepting the risk shows that the refusal is needed.
is_refused() {
    prints "$1" t/main
    refuses 1 elfisolate fuse --private 'libpart*' t -o out --json
    json_is .error.code "$3"
    exits 0 elfisolate fuse --private 'libpart*' t -o out --allow "$3"
    prints "$2" out/main
    fresh
}

# The program opens the part too, and would set up the original.
clib t/libpart.so 'static int state; int setup(void) { return state = 7; } int f(void) { return state; }'
taker t/libuser.so 'f()' t/libpart.so "$HERE"
printer t/main '(call_in("libpart.so", "setup"), api())' t/libuser.so "$HERE"
is_refused 7 0 two-copies

# A dependency of the user's calls the part as it starts, without naming it.
clib t/libpart.so 'static int state; __attribute__((constructor)) static void start(void) { state = 7; } int f(void) { return state; }'
clib t/libother.so 'int f(void); static int seen; __attribute__((constructor)) static void start(void) { seen = f(); } int g(void) { return seen; }'
taker t/libuser.so 'g()' t/libother.so t/libpart.so "$HERE"
printer t/main 'api()' t/libuser.so "$HERE"
is_refused 7 0 start-order

# It leaves that call to a library of its own.
clib t/libpart.so 'static int state; __attribute__((constructor)) static void start(void) { state = 7; } int f(void) { return state; }'
clib t/libhelper.so 'int f(void); int help(void) { return f(); }'
clib t/libother.so 'int help(void); static int seen; __attribute__((constructor)) static void start(void) { seen = help(); }
    int g(void) { return seen; }' t/libhelper.so "$HERE"
taker t/libuser.so 'g()' t/libother.so t/libpart.so "$HERE"
printer t/main 'api()' t/libuser.so "$HERE"
is_refused 7 0 start-order

# The part opens a plugin as it starts, which needs the user.
seeker t/libpart.so '__attribute__((constructor)) static void start(void) { dlopen("libplugin.so", RTLD_NOW); } int f(void) { return 0; }' "$HERE"
clib t/libuser.so 'int f(void); static int state; __attribute__((constructor)) static void start(void) { state = 0; }
    void enrol(void) { state = 7; } int api(void) { return f() + state; }' t/libpart.so "$HERE"
clib t/libplugin.so 'void enrol(void); __attribute__((constructor)) static void start(void) { enrol(); }' t/libuser.so "$HERE"
printer t/main 'call_in("libuser.so", "api")' "$HERE"
is_refused 7 0 start-order

# It calls the part as it ends.
clib t/libpart.so 'static int state = 7; __attribute__((destructor)) static void end(void) { state = 0; } int f(void) { return state; }'
clib t/libother.so '#include <stdio.h>
    int f(void); __attribute__((destructor)) static void end(void) { printf("%d", f()); }'
taker t/libuser.so 1 t/libother.so t/libpart.so "$HERE"
printer t/main 'api()' t/libuser.so "$HERE"
is_refused 17 10 start-order

# It reads what the part has put into the environment.
clib t/libpart.so '#include <stdlib.h>
    __attribute__((constructor)) static void start(void) { setenv("THREADS", "4", 1); }'
clib t/libother.so '#include <stdlib.h>
    static int seen; __attribute__((constructor)) static void start(void) { seen = !!getenv("THREADS"); } int g(void) { return seen; }'
taker t/libuser.so 'g()' t/libother.so t/libpart.so "$HERE"
printer t/main 'api()' t/libuser.so "$HERE"
is_refused 1 0 start-order

# RTLD_DEEPBIND overrides -Bsymbolic, and gold leaves the file of a thread-local variable to be looked up.
clib t/libpart.so '__thread int depth; int f(void) { return depth; }' -fuse-ld=gold -Wl,-Bsymbolic
clib t/libuser.so '__thread int depth; int f(void); int api(void) { depth = 7; return f(); }' t/libpart.so "$HERE"
printer t/main '((int (*)(void))dlsym(dlopen("libuser.so", RTLD_NOW | RTLD_DEEPBIND), "api"))()' "$HERE"
is_refused 7 0 two-copies
