#!/usr/bin/env bash
# `hook` gives 2 where it is overridden and 1 where it is not. Each edit hides `idle`, and must leave `hook`.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

HERE=-Wl,-rpath,$ORIGIN
core() { clib "$1" 'int hook(void) { return 1; } int idle; int api(void) { return hook(); }' "${@:2}"; }
# overrider NAME ARGUMENT...
overrider() {
    program "$1" '#include <stdio.h>
        int hook(void) { return 2; } int api(void); int main(void) { printf("%d", api()); }' "$HERE" -Wl,--no-as-needed "${@:2}"
}
# keeps LIBRARY ARGUMENT...
keeps() {
    prints 2 t/main
    exits 0 elfisolate "${@:2}"
    says 'shares or overrides it: hook'
    lazy_and_eager 2 t/main
    same 0 "$(exports "$1" | count 'idle$')"
    fresh
}

# A program that is not edited reaches the library through another.
for input in t/libcore.so 't --include libcore.so'; do
    core t/libcore.so
    clib t/libmid.so 'int api(void); int mid(void) { return api(); }' t/libcore.so "$HERE"
    overrider t/main t/libmid.so -Dapi=mid
    read -ra words <<< "$input"
    keeps t/libcore.so hide --all --keep api --in-place "${words[@]}"
done

# It needs the library by a link's name.
mkdir t
gcc -shared -fPIC -o t/libcore.so.1.2 -xc - <<< 'int hook(void) { return 1; } int idle; int api(void) { return hook(); }'
ln -s libcore.so.1.2 t/libcore.so
overrider t/main -Lt -lcore
keeps t/libcore.so hide --all --keep api --in-place t/libcore.so.1.2

# An archive lists the name, and nobody has typed it.
core t/libcore.so
gcc -c -o core.o -xc - <<< 'int hook(void) { return 1; } int idle;'
overrider t/main t/libcore.so
keeps t/libcore.so hide --like core.o --in-place t/libcore.so

# The name has no type.
clib t/libcore.so '__asm__(".data\n.globl hook\nhook: .long 1\n.text"); extern int hook; int idle; int api(void) { return hook; }'
program t/main '#include <stdio.h>
    __asm__(".data\n.globl hook\nhook: .long 2\n.text"); int api(void); int main(void) { printf("%d", api()); }' t/libcore.so "$HERE"
keeps t/libcore.so hide --all --keep api --in-place t/libcore.so

# A host overrides it in a library that only its plugin needs.
core dep/libcore.so
clib t/plugin.so 'int api(void); int enter(void) { return api(); }' dep/libcore.so -Wl,-rpath,"$PWD/dep"
program t/main '#include <dlfcn.h>
    #include <stdio.h>
    int hook(void) { return 2; } int idle;
    int main(void) { printf("%d", ((int (*)(void))dlsym(dlopen("t/plugin.so", RTLD_NOW), "enter"))()); }' -rdynamic
keeps t/main hide --all --in-place t

# libown.so overrides it in a dependency: one with versions, and one that the new search path leaves.
for edit in 'add-version --all --node OWN_1' 'hide --all --keep other --runpath /final/place'; do
    echo 'CORE_1 { global: *; };' > core.map
    core dep/libcore.so -Wl,--version-script=core.map
    clib t/libown.so 'int api(void); int hook(void) { return 2; } int idle; int other(void) { return api(); }' \
        dep/libcore.so -Wl,-rpath,"$PWD/dep"
    shows t/main 'other()' t/libown.so "$HERE"
    read -ra words <<< "$edit"
    LD_LIBRARY_PATH=dep keeps t/libown.so "${words[@]}" --in-place t/libown.so
done

# Of three users of libbase.so, only the last is loaded with the override.
giver t/libbase.so hook 1
clib t/libown.so 'int hook(void) { return 2; } int idle;'
for n in 1 2 3; do clib t/libuser$n.so 'int hook(void); int api(void) { return hook(); }' t/libbase.so "$HERE"; done
shows t/main 'api()' t/libown.so t/libuser3.so "$HERE"
echo '{ global: api; local: *; };' > own.map
recipe 'apply-script own.map --include libown.so' 'set-stack --no-exec'
keeps t/libown.so apply --in-place t

# A specialisation takes the place of a template's instance.
hook='template <class T> __attribute__((noinline)) int hook() { return 1; }'
cxxlib t/libcore.so -xc++ - <<< "$hook"' extern "C" { int idle; int api() { return hook<int>(); } }'
g++ -o t/main -xc++ - -xnone t/libcore.so "$HERE" <<< "$hook"' template <> int hook<int>() { return 2; }
    extern "C" int api(), printf(const char *, ...); int main() { printf("%d", api()); }'
prints 2 t/main
exits 0 elfisolate hide --all --keep api --in-place t/libcore.so
says 'shares or overrides it: int hook<int>()'
lazy_and_eager 2 t/main
