#!/usr/bin/env bash
# Nothing in the files says that the program opens the plugin, so no load shows these.
source "$(dirname "$0")/../prelude.sh"

# is_refused BEFORE AFTER   `--force` shows that the refusal is needed.
is_refused() {
    lazy_and_eager "$1" t/main t/plugin.so
    refuses 1 elfisolate fuse --private libpart.so t -o out --json
    json_is .error.code other-definition
    exits 0 elfisolate fuse --private libpart.so t -o out --force
    lazy_and_eager "$2" out/main out/plugin.so
    fresh
}

# host DEFINITIONS ARGUMENT...
host() {
    g++ -o t/main -std=c++17 -xc++ - -xnone -rdynamic -Wl,--no-as-needed,-rpath,"$ORIGIN" "${@:2}" <<< "$1"'
        #include <dlfcn.h>
        #include <stdio.h>
        int main(int, char **argv) { printf("%d\n", ((int (*)())dlsym(dlopen(argv[1], RTLD_LAZY), "api"))()); }'
}

ASKS='#define _GNU_SOURCE
    #include <dlfcn.h>
    static int call(int (*function)(void)) { return function ? function() : -1; }'

# The next definition after the part is now a library of its user's.
clib t/libpart.so "$ASKS"' int f(void) { return call(dlsym(RTLD_NEXT, "next")); }'
giver t/libother.so next 5
taker t/plugin.so 'f()' t/libother.so t/libpart.so -Wl,-rpath,"$ORIGIN"
host ''
is_refused -1 5

# A -Bsymbolic library finds its own name first.
giver t/libpart.so f 0
clib t/plugin.so "$ASKS"' int f(void); int own(void) { return 1; } int api(void) { return f() + call(dlsym(RTLD_DEFAULT, "own")); }' \
    t/libpart.so -Wl,-Bsymbolic,-rpath,"$ORIGIN"
host 'extern "C" int own() { return 2; }'
is_refused 1 2

# It also keeps its inline variable apart from a program's.
giver t/libpart.so f 0
cxxlib t/plugin.so -std=c++17 -xc++ - -xnone t/libpart.so -Wl,-Bsymbolic,-rpath,"$ORIGIN" <<< '
    inline thread_local int depth; extern "C" int f(); extern "C" int api() { return f() + ++depth; }'
host 'inline thread_local int depth; static int once = ++depth;'
is_refused 1 2

# The program's library has the part's function under the same version, and comes first. So the name stays
# exported with that version, and serves where the part comes first.
echo 'V1 { global: f; };' > v.map
giver t/libfirst.so f 1 -Wl,--version-script=v.map
giver t/libpart.so f 2 -Wl,--version-script=v.map,--no-as-needed,-rpath,"$ORIGIN" t/libfirst.so
taker t/plugin.so 'f()' t/libpart.so -Wl,-rpath,"$ORIGIN"
host '' t/libfirst.so
lazy_and_eager 1 t/main t/plugin.so
exits 0 elfisolate fuse --private libpart.so t -o out
lazy_and_eager 1 out/main out/plugin.so
same 'api f@@V1' "$(exports out/plugin.so | xargs)"
lint t/plugin.so out/plugin.so
host ''
lazy_and_eager 2 t/main out/plugin.so
fresh

# The last word of a message is a function of libm, which only the user needs.
clib t/libpart.so "$ASKS"' const char *why = "cannot write log";
    int f(void) { Dl_info own; dladdr(&why, &own); return call(dlsym(dlopen(own.dli_fname, RTLD_LAZY), "none")); }'
taker t/plugin.so 'f()' t/libpart.so -lm -Wl,-rpath,"$ORIGIN"
host ''
exits 0 elfisolate fuse --private libpart.so t -o out
lazy_and_eager -1 out/main out/plugin.so

# A name that --keep spares has all its versions.
fresh
echo 'V1 { global: f; local: *; }; V2 { global: f; } V1;' > v.map
clib t/libpart.so 'int old(void) { return 1; } int new(void) { return 2; } __asm__(".symver old, f@V1; .symver new, f@@V2");' \
    -Wl,--version-script=v.map
taker t/plugin.so 'f()' t/libpart.so -Wl,-rpath,"$ORIGIN"
exits 0 elfisolate fuse --private libpart.so --keep f t -o out
same 'api f@@V2 f@V1' "$(exports out/plugin.so | xargs)"
host ''
lazy_and_eager 2 t/main out/plugin.so
