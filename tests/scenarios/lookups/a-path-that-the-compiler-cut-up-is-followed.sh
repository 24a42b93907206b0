#!/usr/bin/env bash
# Optimised code stores a path 16 bytes at a time, so it is no string. pocl finds its kernels that way.
source "$(dirname "$0")/_fixtures.sh"

mkdir -p t/share/kernels1
seeker t/lib/libdep.so.1 '#include <unistd.h>
int api(void) { char way[64]; return !access(beside(strcpy(way, "../share/kernels1")), F_OK); }' -O2 -fno-inline
same 0 "$(count -a kernels1 t/lib/libdep.so.1)"
printer t/bin/main 'api()' t/lib/libdep.so.1 -Wl,-rpath,"$ORIGIN/../lib"
prints 1 t/bin/main
elfisolate hide --private 'libdep*' t/bin/main -o deep/forced/ --force
prints 0 deep/forced/main
refuses 1 elfisolate hide --private 'libdep*' t/bin/main -o deep/out/
says ../share/kernels1

# The name of a source file starts the same way, and leads nowhere.
seeker t/lib/libdep.so.1 'const char file[] __attribute__((aligned(16))) = "../share/kernels1/source.c";
int api(void) { return !!beside(""); }'
exits 0 elfisolate hide --private 'libdep*' t/bin/main -o deep/out/

# loses WAY SOURCE ARGUMENT...   A copy would no longer find it.
loses() {
    clib t/lib/libdep.so.1 "#define _GNU_SOURCE
        $(printf '#include <%s.h>\n' dlfcn libgen link stdio string unistd)
        static char path[4096]; $2" -O2 -w "${@:3}"
    prints 1 t/bin/main
    refuses 1 elfisolate hide --private 'libdep*' t/bin/main -o deep/other/
    says "$1"
}
mkdir t/lib/backends
by_dladdr='Dl_info me; dladdr(path, &me); dirname(strcpy(path, me.dli_fname));'
appended='char whole[5000]; sprintf(whole, "%s/backends", path); return !access(whole, F_OK);'
loses backends "int api(void) { $by_dladdr return !access(strcat(path, \"/backends\"), F_OK); }"
loses ../share/kernels1 "const char *way = \"share/kernels1\";
    int api(void) { $by_dladdr return !chdir(path) && !chdir(\"..\") && !access(way, F_OK); }"
loses backends "static int note(struct dl_phdr_info *file, size_t size, void *data) {
        return strstr(file->dlpi_name, \"libdep\") && dirname(strcpy(path, file->dlpi_name)); }
    int api(void) { dl_iterate_phdr(note, 0); $appended }"
seeker t/lib/libwhere.so 'const char *where(void *own) { Dl_info me; dladdr(own, &me); return me.dli_fname; }'
loses backends "const char *where(void *); int api(void) { dirname(strcpy(path, where(path))); $appended }" t/lib/libwhere.so "$HERE"

# OpenVINO goes through its folder for the files whose names end so.
for flags in -O0 -O2; do
    fresh
    giver t/libacme_onnx_frontend.so.2651 f 7
    seeker t/libacme.so '#include <glob.h>
        __attribute__((noipa)) static int ends(const char *name, const char *end) { return !!strstr(name, end); }
        int api(void) {
            char end[] = "_frontend.so.2651"; glob_t all; int count = 0;
            glob(beside("*"), 0, NULL, &all);
            for (int at = 0; at < all.gl_pathc; at++) count += ends(all.gl_pathv[at], end) ? call_in(all.gl_pathv[at], "f") : 0;
            return count;
        }
        const char *ending(void) { return ENDING; }' $flags -DENDING="$([ $flags = -O0 ] && echo '"_frontend.so.2651"' || echo 0)"
    printer t/main 'api()' t/libacme.so "$HERE"
    prints 7 t/main
    exits 0 elfisolate set-soname --suffix x t -o out
    lazy_and_eager 7 out/main
done
