#!/usr/bin/env bash
# Each private copy would lose a file, or share none of its state with a plugin.
source "$(dirname "$0")/_fixtures.sh"

# is_refused WORDS   The program prints 7, and with --force something else.
is_refused() {
    printer t/main "${CALL:-api()}" dep/lib/libdep.so -Wl,-rpath,"$PWD/dep/lib"
    prints 7 t/main
    refuses 1 elfisolate hide --private libdep.so t/main -o out/
    says "$1"
    exits 0 elfisolate hide --private libdep.so t/main -o out/ --force
    differ 7 "$(out/main)"
    fresh
}
# reads FILE STATEMENT   The statement makes its path from `folder`.
reads() {
    mkdir -p dep/lib "$(dirname "dep/lib/$1")"
    printf '\7' > "dep/lib/$1"
    seeker dep/lib/libdep.so "int api(void) { char path[4096]; Dl_info me; dladdr(api, &me);
        char *folder = dirname(strdup(me.dli_fname)); $2; FILE *file = fopen(path, \"r\"); return file ? fgetc(file) : -1; }" -O2 -Wl,-Bsymbolic
    is_refused "${1%/*}"
}
reads data/k.bin 'strcat(strcpy(path, folder), "/data/k.bin")'
reads ../data/k.bin 'strcat(strcpy(path, folder), "/../data/k.bin")'
reads k.db 'strcat(strcpy(path, folder), "/k.db")'
reads ../data/k.bin 'sprintf(path, "%s/data/k.bin", dirname(folder))'
reads kernels 'sprintf(path, "%s/%s", folder, "kernels")'

giver dep/lib/more/libdep_cpu.so f 7
seeker dep/lib/libdep.so 'int api(void) { char name[99]; sprintf(name, "libdep_%s.so", "cpu"); return call_in(name, "f"); }' "$HERE/more" -fno-builtin
is_refused more/libdep_cpu.so

giver dep/lib/cpu.plugin f 7
mkfifo dep/lib/control.fifo
seeker dep/lib/libdep.so 'char *control = "control.fifo"; int api(void) { return call_in("cpu.plugin", "f"); }' "$HERE"
is_refused 'from its own folder'

seeker dep/lib/libdep.so "int state; int api(void) { char path[999]; state = 7;
    sprintf(path, \"%s/%s\", \"$PWD/dep/filters\", \"one.plugin\"); return call_in(path, \"f\"); }" -fno-builtin
clib dep/filters/one.plugin 'extern int state; int f(void) { return state; }' dep/lib/libdep.so "$HERE/../lib"
is_refused 'one.plugin may be loaded with its private copy'

clib dep/lib/libdep.so 'static int state; int api(void) { return state = 7; } int f(void) { return state; }'
CALL="(api(), call_in(\"$PWD/dep/lib/libdep.so\", \"f\"))" is_refused 'it may open libdep.so'

# The same by the name of a link, which is no string.
clib dep/libdep.so.1 'static int state; int api(void) { return state = 7; } int f(void) { return state; }'
ln -s libdep.so.1 dep/libdep.so
printer t/main '({ char name[] = "libdep.so"; api(); call_in(name, "f"); })' -O2 dep/libdep.so.1 -Wl,-rpath,"$PWD/dep"
prints 7 t/main
refuses 1 elfisolate hide --private 'libdep*' t -o out
exits 0 elfisolate hide --private 'libdep*' t -o out --allow two-copies
prints 0 out/main
fresh

# It stays in its folder, but reads a file that is named after it.
seeker t/libdep.so 'int api(void) { char path[4096]; Dl_info me; dladdr(beside, &me); sprintf(path, "%s.conf", me.dli_fname); return 7 * !!fopen(path, "r"); }'
touch t/libdep.so.conf
printer t/main 'api()' t/libdep.so "$HERE"
refuses 1 elfisolate set-soname --suffix x t -o out
says libdep.so.conf
exits 0 elfisolate set-soname --suffix x t -o out --allow file-not-found
prints 0 out/main
mv out/libdep{,-x}.so.conf
prints 7 out/main
