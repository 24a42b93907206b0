#!/usr/bin/env bash
# Each of these would pass a stub by.
source "$(dirname "$0")/../lookups/_fixtures.sh"

# is_refused WORDS FLAG...   The program prints 7, and with --force something else.
is_refused() {
    prints 7 t/main
    refuses 1 elfisolate stub --only 'libreal*' t -o out "${@:2}"
    says "$1"
    exits 0 elfisolate stub --only 'libreal*' t -o out --force "${@:2}"
    differ 7 "$(out/main || true)"
    fresh
}

clib t/libreal.so 'int abi_version = 7; int api(void) { return 0; }'
printer t/main '7 * !!dlsym(dlopen("libreal.so", RTLD_NOW), "abi_version")' "$HERE"
is_refused 'may look up abi_version'

seeker t/libreal.so 'int api(void) { return call(dlsym(RTLD_DEFAULT, "app_hook")); }'
echo 'int app_hook(void) { return 7; }' > hook.c
printer t/main 'api()' t/libreal.so hook.c -rdynamic "$HERE"
is_refused 'takes app_hook from' --namespace

clib t/libcore.so '__thread int last_error; static int state; int setup(void) { return state = 7; } int f(void) { return state; }'
taker t/libreal.so 'f()' t/libcore.so "$HERE"
printer t/main '(setup(), api())' t/libreal.so t/libcore.so "$HERE"
is_refused 'second copy of libcore.so' --namespace

clib t/libcore.so '__attribute__((weak)) int hook(void) { return 1; } int f(void) { return hook(); }'
taker t/libreal.so 'f()' t/libcore.so "$HERE"
clib t/libmodule.so 'int api(void); int hook(void) { return 7; } int run(void) { return api(); }' t/libreal.so "$HERE"
printer t/main 'call_in("libmodule.so", "run")' "$HERE"
is_refused 'takes hook from'

giver t/deps/libbackend.so f 7
seeker t/deps/libreal.so 'int api(void) { return call_in("libbackend.so", "f"); }'
clib t/libmodule.so 'int api(void); int run(void) { return api(); }' t/deps/libreal.so -Wl,--disable-new-dtags,-rpath,"$ORIGIN/deps"
printer t/main 'run()' t/libmodule.so "$HERE"
is_refused 'may open libbackend.so through the RPATH'

clib t/libregistry.so 'static int count; void enrol(void) { count = 7; } int enrolled(void) { return count; }'
clib t/libreal.so 'void enrol(void); __attribute__((constructor)) void start(void) { enrol(); }' t/libregistry.so "$HERE"
printer t/main '(dlopen("libreal.so", RTLD_NOW), enrolled())' t/libregistry.so -O1 "$HERE"
is_refused 'loads it and never calls it'

# The library wraps a function of a later one, and an earlier one wraps a function of the library's dependency.
wrapper='int api(void) { return call(dlsym(RTLD_NEXT, "api")); }'
giver t/libnext.so api 7
seeker t/libreal.so "$wrapper"
printer t/main 'api()' -Wl,--no-as-needed t/libreal.so t/libnext.so "$HERE"
is_refused 'RTLD_NEXT leads to api between it and t/libnext.so'

giver t/libnext.so api 7
clib t/libreal.so 'int f(void) { return 0; }' -Wl,--no-as-needed t/libnext.so "$HERE"
seeker t/libwrap.so "$wrapper"
printer t/main 'api() + f()' t/libwrap.so t/libreal.so "$HERE"
is_refused 'RTLD_NEXT leads to api between it and t/libwrap.so'

# Any copy of a constant will do.
table='inline constexpr int sizes[] = {3, 4}; int f(int);'
cxxlib t/libreal.so -std=c++17 -xc++ - <<< "$table int f(int at) { return sizes[at]; }"
g++ -o t/main -std=c++17 -xc++ - -xnone t/libreal.so "$HERE" <<< "$table int main(int one, char **) { return sizes[one] + f(0); }"
exits 0 elfisolate stub --namespace --only 'libreal*' t -o out
exits 7 out/main
