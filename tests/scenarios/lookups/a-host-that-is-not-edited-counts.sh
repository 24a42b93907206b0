#!/usr/bin/env bash
# The program is excluded, or merely lies near its plugin. What it looks up or shares stays.
source "$(dirname "$0")/_fixtures.sh"

plugin() { clib "$1" 'int acme_step(void) { return 7; } int acme_start(void) { return acme_step(); } int api;'; }
# keeps LIBRARY PROGRAM ARGUMENT...
keeps() {
    prints 7 "$2"
    exits 0 elfisolate hide --prefix acme_ "${@:3}"
    [ ! -d out ] || cp out/* "$(dirname "$1")"
    lazy_and_eager 7 "$2"
    same acme_start "$(exports "$1" | grep acme_)"
    fresh
}

plugin t/plugin.so
printer t/main 'call_in("plugin.so", "acme_start")' "$HERE"
keeps t/plugin.so t/main t/plugin.so -o out/

# A program that does not name it is a stranger.
plugin t/plugin.so
printer t/main 'call_in(argv[1], "acme_start")'
exits 0 elfisolate hide --prefix acme_ t/plugin.so -o out/
same api "$(exports out/plugin.so)"
fresh

plugin t/plugins/plugin.so
printer t/main 'call_in("'"$ORIGIN"'/plugins/plugin.so", "acme_start")'
keeps t/plugins/plugin.so t/main --in-place t/plugins/plugin.so

plugin t/lib/plugin.so
printer t/bin/main 'call_in("plugin.so", "acme_start")' "$HERE/../lib"
keeps t/lib/plugin.so t/bin/main --in-place t/lib

# It leaves the calls to a library, two levels down.
helped() {
    plugin t/libplugin.so
    seeker dep/libmodule.so 'int module_call(char *file, char *name) { return call_in(file, name); }' -Wl,-rpath,"$PWD/t"
    clib dep/libframe.so 'int module_call(char *, char *); int run(char *file, char *name) { return module_call(file, name); }' dep/libmodule.so "$HERE"
    program t/main 'int run(char *, char *), printf(const char *, ...); int main(void) { printf("%d", run("libplugin.so", "acme_start")); }' \
        dep/libframe.so -Wl,-rpath,"$PWD/dep"
}
helped
keeps t/libplugin.so t/main --in-place t --exclude main
helped
exits 0 elfisolate set-soname --suffix x --in-place t
lazy_and_eager 7 t/main
fresh

header='namespace acme { inline int &count() { static int it; return it; } }'
for input in t/plugin.so 't --exclude main'; do
    cxxlib t/plugin.so -O2 -xc++ - <<< "$header"' namespace acme { int idle; } extern "C" int api() { return acme::count(); }'
    g++ -o t/main -O2 -rdynamic "$HERE" -xc++ - <<< "#include <cstdio>
        #include <dlfcn.h>
        $header"' int main() { acme::count() = 7; printf("%d", ((int (*)())dlsym(dlopen("plugin.so", RTLD_NOW), "api"))()); }'
    read -ra words <<< "$input"
    exits 0 elfisolate hide --prefix acme:: --in-place "${words[@]}"
    says '1 symbol hidden'
    lazy_and_eager 7 t/main
    fresh
done

# A known project's variable is the host's own copy, and is parted.
cxxlib t/plugin.so -O2 -xc++ - <<< "${header/acme/msgpack}"' extern "C" int api() { return msgpack::count(); }'
g++ -o t/main -O2 -rdynamic "$HERE" -xc++ - <<< "#include <dlfcn.h>
    ${header/acme/msgpack}"' int main() { msgpack::count() = 7; return ((int (*)())dlsym(dlopen("plugin.so", RTLD_NOW), "api"))(); }'
exits 7 t/main
exits 0 elfisolate hide --origin msgpack --in-place t/plugin.so
exits 0 t/main
fresh

# The other way round: the program is named alone, and its plugin is not.
clib t/plugins/p.so 'int acme_start(void); int api(void) { return acme_start(); }'
program t/main "$HEADERS"'int acme_start(void) { return 7; } int acme_idle;
    int main(void) { printf("%d", call_in("'"$ORIGIN"'/plugins/p.so", "api")); }' -w -rdynamic
keeps t/main t/main --in-place t/main

clib t/lib/libdep.so 'static int count; int next(void) { return ++count; }'
clib t/plugins/p.so 'int next(void); int api(void) { return next(); }' t/lib/libdep.so "$HERE/../lib"
printer t/main '(next(), call_in("'"$ORIGIN"'/plugins/p.so", "api"))' t/lib/libdep.so "$HERE/lib"
refuses 1 elfisolate hide --private libdep.so --in-place t/main
says 'add to the inputs: t/plugins t/lib'
exits 0 elfisolate hide --private libdep.so --in-place t/main t/plugins t/lib
lazy_and_eager 2 t/main

# Perl's modules are opened by a program that has the interpreter inside, and by libperl.
fresh
INTERPRETER="$HEADERS"' int host_api(void) { return 7; } int host_idle; int run(const char *file) { return call_in(file, "go"); }'
RUNNER='int run(const char *), printf(const char *, ...); int main(int argc, char **argv) { printf("%d", run(argv[1])); }'
clib t/libhost.so.1 "$INTERPRETER" -w
clib t/plugin.so 'int host_api(void); int go(void) { return host_api(); }'
program t/static "$INTERPRETER $RUNNER" -w -rdynamic
program t/shared "$RUNNER" t/libhost.so.1 "$HERE"
exits 0 elfisolate hide --prefix host_ --exclude 'libhost*' t -o out
lazy_and_eager 7 out/static out/plugin.so
lazy_and_eager 7 out/shared out/plugin.so
same host_api "$(exports out/static | grep host_)"
