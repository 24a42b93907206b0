#!/usr/bin/env bash
# The original of a private copy from outside stays, and whoever goes on using it has another state.
source "$(dirname "$0")/_fixtures.sh"

export PYTHONDONTWRITEBYTECODE=1
counter() { clib dep/libdep.so.1 'static int calls; int next(void) { return ++calls; }'; }
module() { clib "t/$1.so" "int next(void); int PyInit_$1(void) { return next(); }" dep/libdep.so.1 -Wl,-rpath,"$PWD/dep"; }
# splits ARGUMENT...   t/script.py counts to 2, unless the risk is accepted.
splits() {
    prints 2 python3 t/script.py
    refuses 1 elfisolate hide --private 'libdep*' --in-place t "$@" --json
    json_is .error.code two-copies
    exits 0 elfisolate hide --private 'libdep*' --in-place t "$@" --allow two-copies
    prints 1 python3 t/script.py
    fresh
}

counter; module a; module b
echo 'from ctypes import *; CDLL("t/a.so").PyInit_a(); print(CDLL("t/b.so").PyInit_b())' > t/script.py
splits --exclude b.so

counter; module a
echo 'from ctypes import *; CDLL("t/a.so").PyInit_a(); print(CDLL("dep/libdep.so.1").next())' > t/script.py
splits

# A program that links to the library also opens it through a link.
counter
ln -s libdep.so.1 dep/libdep.so
printer t/main '({ int next(void); next(); call_in("libdep.so", "next"); })' dep/libdep.so.1 -Wl,-rpath,"$PWD/dep"
exits 0 elfisolate hide --private 'libdep*' t -o out
lazy_and_eager 2 out/main

# A plugin that does not name the library works with the copy, if the names that it takes stay.
fresh
clib dep/plugins/x.so 'int enrol(void); int start(void) { return enrol(); }'
seeker dep/libdep.so "int enrol(void) { return 7; } int idle; int api(void) { return call_in(\"$PWD/dep/plugins/x.so\", \"start\"); }"
printer t/main 'api()' dep/libdep.so -Wl,-rpath,"$PWD/dep"
exits 0 elfisolate hide --private 'libdep*' t -o out
lazy_and_eager 7 out/main
same enrol "$(exports out/libdep-*.so | grep -Ex 'enrol|idle')"

# An interpreter's modules may lie anywhere.
fresh
clib dep/libpython3.99.so.1 'int PyLong_Type; int api(void) { return 7; }'
printer t/main 'api()' dep/libpython3.99.so.1 -Wl,-rpath,"$PWD/dep"
refuses 1 elfisolate hide --private 'libpython*' t -o out
says "--keep '*'"
exits 0 elfisolate hide --private 'libpython*' --keep '*' t -o out
lazy_and_eager 7 out/main

# A program looks for the library among the loaded files. A message that names it is no search.
searcher() {
    fresh
    giver dep/libdep.so.1 api 7
    program t/main '#define _GNU_SOURCE
        #include <link.h>
        #include <stdio.h>
        #include <string.h>
        static int is_it(struct dl_phdr_info *file, size_t size, void *name) { return !!strstr(file->dlpi_name, name); }
        int api(void); int main(void) { printf("%d", api() + dl_iterate_phdr(is_it, "'"$1"'")); }' dep/libdep.so.1 -Wl,-rpath,"$PWD/dep"
}
searcher libdep.so
prints 8 t/main
refuses 1 elfisolate hide --private 'libdep*' t -o out
says 'search the loaded files for libdep.so.1'
exits 0 elfisolate hide --private 'libdep*' t -o out --allow library-not-found
prints 7 out/main
searcher 'it needs libdep.so'
exits 0 elfisolate hide --private 'libdep*' t -o out

# In a file that also calls dlopen, and for a name that the user changes, it counts if the code compares it.
for use in 'strstr(file->dlpi_name, "libdep.so")' 'dlopen("libdep.so", RTLD_NOW)'; do
    fresh
    giver t/libdep.so api 7
    program t/main "$HEADERS"'#include <link.h>
        static int is_it(struct dl_phdr_info *file, size_t size, void *data) { return !!'"$use"'; }
        int api(void); int main(void) { dlopen(0, RTLD_NOW); printf("%d", api() + dl_iterate_phdr(is_it, 0)); }' -w t/libdep.so "$HERE"
    prints 8 t/main
    for edit in 'hide --private libdep.so' 'set-soname --suffix x'; do
        read -ra words <<< "$edit"
        if [[ $use = strstr* ]]; then
            refuses 1 elfisolate "${words[@]}" t -o out
            says 'search the loaded files for libdep.so'
            exits 0 elfisolate "${words[@]}" t -o out --allow library-not-found
            prints 7 out/main
        else
            exits 0 elfisolate "${words[@]}" t -o out
            prints 8 out/main
        fi
        rm -r out
    done
done

# Graphviz finds its plugins' folder by the start of its own name.
fresh
seeker t/libgvc.so.6 'int api(void) {
    char line[999]; FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps)) if (strstr(line, "/libgvc.")) return 7;
    return 0;
}' -O2
printer t/main 'api()' t/libgvc.so.6 "$HERE"
prints 7 t/main
exits 0 elfisolate hide --private 'libgvc*' t -o forced --force
prints 0 forced/main
refuses 1 elfisolate hide --private 'libgvc*' t -o out
refuses 1 elfisolate set-soname --suffix x t -o out
