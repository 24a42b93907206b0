#!/usr/bin/env bash
# A neighbour, an excluded plugin and a build for one processor.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

HERE=-Wl,-rpath,$ORIGIN
# breaks CODE BEFORE AFTER ARGUMENT...   The edit is refused, and would indeed change what t/main prints.
breaks() {
    prints "$2" t/main
    refuses 1 elfisolate "${@:4}" --in-place --json
    json_is .error.code "$1"
    exits 0 elfisolate "${@:4}" --in-place --force
    same "$3" "$(t/main 2> /dev/null || true)"
    fresh
}
# host SOURCE EXPRESSION
host() {
    mkdir -p t
    g++ -rdynamic -o t/main -xc++ - <<< "#include <cstdio>
        #include <dlfcn.h>
        $1 int main() { auto api = (int (*)())dlsym(dlopen(\"t/plugin.so\", RTLD_NOW), \"api\"); printf(\"%d\", $2); }"
}

# It uses the dependency itself, and the edited library through another.
clib dep/libdep.so 'static int calls; int other(void) { return ++calls; }'
clib t/libcore.so 'int other(void); int f(void) { return other(); }' dep/libdep.so -Wl,-rpath,"$PWD/dep"
taker t/libmid.so 'f()' t/libcore.so "$HERE"
shows t/main '(other(), api())' t/libmid.so dep/libdep.so "$HERE" -Wl,-rpath,"$PWD/dep"
breaks two-copies 2 1 hide --private libdep.so t/libcore.so

# A new search path excuses no lost import.
giver dep/libdep.so f 1
clib t/libcore.so 'int f(void); int api(void) { return f(); } int other(void) { return 1; }' dep/libdep.so -Wl,-rpath,"$PWD/dep"
shows t/main 'api() + other()' t/libcore.so "$HERE" -Wl,-rpath-link,dep
breaks import-lost 2 '' hide --match 'oth*' --runpath /final/place t/libcore.so

host 'extern "C" int feature() { return 7; }' 'api()'
clib t/plugin.so '__attribute__((weak)) int feature(void); int api(void) { return feature ? feature() : 0; }'
breaks import-lost 7 0 hide --all t --exclude plugin.so

if [ "$(uname -m)" = x86_64 ]; then
    for edit in 't/libdep.so t/main' 't --exclude glibc-hwcaps/*'; do
        giver t/libdep.so api 1
        giver t/glibc-hwcaps/x86-64-v2/libdep.so api 2
        shows t/main 'api()' t/libdep.so "$HERE"
        read -ra words <<< "$edit"
        breaks other-library 2 '' hide --match 'ap*' "${words[@]}"
    done
fi

# An excluded plugin counts in its host's variable.
host "$(counter own)" '(own(), api())'
cxx t/plugin.so "$(counter api)"
prints 2 t/main
exits 0 elfisolate hide --all t --exclude plugin.so --in-place
lazy_and_eager 2 t/main
