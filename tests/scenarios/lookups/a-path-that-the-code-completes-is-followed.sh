#!/usr/bin/env bash
# A path may be a template, a prefix of names, or components that the code joins.
source "$(dirname "$0")/_fixtures.sh"

OPENS='#include <dirent.h>
#include <unistd.h>
static char path[4096];
static const char *home(void) { Dl_info me; dladdr(path, &me); return dirname(strdup(me.dli_fname)); }
static int scan(const char *start) {
    DIR *folder = opendir(home());
    for (struct dirent *it; (it = readdir(folder));) if (!strncmp(it->d_name, start, strlen(start))) return 1;
    return 0;
}
'
# loses WAY   A private copy of t/lib/libdep.so would no longer find it.
loses() {
    printer t/main 'api()' t/lib/libdep.so -Wl,-rpath,"$PWD/t/lib"
    prints 1 t/main
    refuses 1 elfisolate hide --private libdep.so t/main -o far/away/
    says "$1"
    exits 0 elfisolate hide --private libdep.so t/main -o far/away/ --allow file-not-found
    prints 0 far/away/main
    rm -r far
}
# finds EXPRESSION ARGUMENT...
finds() { seeker t/lib/libdep.so "$OPENS int api(void) { return $1; }" -O2 "${@:2}"; }
has='!access(path, F_OK)'

for backend in libdep_cpu.so libdep-gpu-v2.so dep-1.2/cpu.so; do giver "t/lib/$backend" f 1; done
mkdir -p t/share/acme/kernels && touch t/share/acme/kernels/default.dat t/lib/vendor.icd

finds "sprintf(path, \"%s/libdep_%s.so\", home(), \"cpu\"), $has" -fno-builtin
loses libdep_cpu.so
finds "sprintf(path, \"%s/dep-%s/%s.so\", home(), \"1.2\", \"cpu\"), $has" -fno-builtin
loses dep-1.2
finds "sprintf(path, \"%s/%s.icd\", home(), \"vendor\"), $has" -fno-builtin
loses vendor.icd
finds 'scan("libdep-gpu-") || dlopen("none", 0)' -fno-builtin
loses libdep-gpu-v2.so
finds '!!dlopen(beside("libdep_cpu.so"), RTLD_NOW)'
loses libdep_cpu.so
finds "strcat(strcpy(path, home()), \"/../share/acme/kernels/default.dat\"), $has"
loses ../share/acme

# cxx_finds EXPRESSION ARGUMENT...
cxx_finds() {
    cxxlib t/lib/libdep.so -O2 -std=c++17 -xc++ - -xnone "${@:2}" <<< '#include <dlfcn.h>
        #include <filesystem>
        __attribute__((noipa)) static bool opens(const std::string &name) { return dlopen(name.c_str(), RTLD_NOW); }
        static std::filesystem::path own() { Dl_info me; dladdr((void *)own, &me); return me.dli_fname; }
        extern "C" __attribute__((flatten)) int api() { return '"$1"'; }'
}
cxx_finds 'exists(own().parent_path() / ".." / "share" / "acme" / "kernels")'
loses ../share/acme
mkdir t/tables
cxx_finds 'exists(own().parent_path().parent_path() / "tables")'
loses ../tables
cxx_finds 'opens("libdep_cpu.so")' "$HERE"
loses libdep_cpu.so

# A template for any library at all names none.
finds "sprintf(path, \"%s/lib%s.so\", home(), \"dep\"), !!*path" -fno-builtin
exits 0 elfisolate hide --private libdep.so t/main -o far/away/
lazy_and_eager 1 far/away/main

# A plugin that such a path leads to links back, so it must follow.
fresh
state='static int state; void enrol(void) { state = 7; }'
seeker t/lib/libdep.so "$state"' int api(void) {
    char path[4096]; sprintf(path, "%s/dep-%d/%s.so", getenv("LIB"), 3, "cpu"); dlopen(path, RTLD_NOW); return state; }' \
    -include stdlib.h -D_GNU_SOURCE -fno-builtin -O2
clib t/lib/dep-3/cpu.so 'void enrol(void); __attribute__((constructor)) static void start(void) { enrol(); }' \
    t/lib/libdep.so -Wl,-rpath,"$ORIGIN/.."
printer t/main 'api()' t/lib/libdep.so -Wl,-rpath,"$ORIGIN/lib"
export LIB=$PWD/t/lib
prints 7 t/main
refuses 1 elfisolate hide --private libdep.so t/main --in-place
says dep-3/cpu.so
exits 0 elfisolate hide --private libdep.so t --in-place
lazy_and_eager 7 t/main

# A name with a blank for its number stays beside the new one.
fresh
giver t/libdep.so.1 api 7
printer t/main '({ char name[99]; sprintf(name, "libdep.so.%d", argc); call_in(name, "api") + api(); })' t/libdep.so.1 "$HERE"
exits 0 elfisolate set-soname --suffix new --only 'libdep*' t -o out
lazy_and_eager 14 out/main

# The user asks where its dependency lies.
fresh
giver dep/libdep.so f 1
touch dep/table.dat
seeker t/libuser.so '#include <unistd.h>
    int f(void); int api(void) { char path[4096]; Dl_info it; dladdr(f, &it);
    sprintf(path, "%s/table.dat", dirname(strdup(it.dli_fname))); return !access(path, F_OK); }' dep/libdep.so -Wl,-rpath,"$PWD/dep"
printer t/main 'api()' t/libuser.so "$HERE"
prints 1 t/main
refuses 1 elfisolate hide --private libdep.so t -o out
says table.dat

# A library that only asks for a backtrace's names holds its sources' paths, the system's, and those of its logs.
fresh
mkdir -p t/{src,etc/ssl,share/dep,lib} && touch t/src/dep.c t/lib/config.log
seeker t/lib/libdep.so 'const char *texts[] = {"../src/dep.c", "/etc/ssl", "%s/.local/share/%s", "dep", "%s/%s.log"};
    int api(void) { return !!beside(""); }'
printer t/main 'api()' t/lib/libdep.so -Wl,-rpath,"$PWD/t/lib"
exits 0 elfisolate hide --private libdep.so t/main -o out/
lazy_and_eager 1 out/main

# A user's own way up says nothing of its dependency's prefix.
mkdir t/share/acme
seeker app/lib/libuser.so 'int api(void); int use(void) { return api() && beside("../share/acme"); }' t/lib/libdep.so -Wl,-rpath,"$PWD/t/lib"
exits 0 elfisolate hide --private libdep.so app -o other
