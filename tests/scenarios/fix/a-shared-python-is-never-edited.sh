#!/usr/bin/env bash
# A package brings a libpython of its own, as pymeshlab does. The interpreter serves other environments too.
source "$(dirname "$0")/../prelude.sh"

clib base/lib/libpython3.9.so.1.0 'int Py_BytesMain(void) { return 0; } int PyEdition(void) { return 1; }'
# It has data beside it, so the cure on the package's side is refused, and the other side's is next.
clib pkg/lib/libpython3.9.so.1.0 'int dladdr(void); const char *home = "stdlib/os.py"; int PyMore;
    int Py_BytesMain(void) { return dladdr(); } int PyEdition(void) { return 2; }' -w
install -D /dev/null pkg/lib/stdlib/os.py
clib pkg/mod.so 'extern int PyMore; int PyEdition(void); int api(void) { return PyEdition() + PyMore; }' \
    pkg/lib/libpython3.9.so.1.0 -Wl,-rpath,"$ORIGIN/lib"
program base/bin/python3.9 '#include <dlfcn.h>
    #include <stdlib.h>
    int Py_BytesMain(void);
    int main(void) { dlopen("pkg/mod.so", RTLD_NOW); system("ls -lic --full-time base/* >> seen"); return Py_BytesMain() + 1; }' \
    base/lib/libpython3.9.so.1.0 -Wl,-rpath,"$ORIGIN/../lib"

# The command fails whatever is done, so every cure is tried. Each run lists the interpreter's files.
exits 1 base/bin/python3.9
before=$(sort -u seen)
exits 1 elfisolate fix --run -- base/bin/python3.9
says libpython3.9.so.1.0
same "$before" "$(sort -u seen)"

# Its own modules are as shared. This one opens by name what a package has put beside the environment.
clib base/lib/python3.9/lib-dynload/_ctypes.so '#include <dlfcn.h>
    int api(void) { return dlopen("libpool.so.12", RTLD_NOW) ? 7 : 0; }' -ldl
giver venv/lib/libpool.so.12 f 1
program venv/bin/job '#include <dlfcn.h>
    int main(void) {
        int (*api)(void) = dlsym(dlopen("base/lib/python3.9/lib-dynload/_ctypes.so", RTLD_NOW), "api");
        return api() != 7;
    }' -ldl
fails venv/bin/job
refuses 1 elfisolate fix --run -- venv/bin/job
exits 0 bash -c "$(tail -n 1 "$STDOUT")"

# Python 3.7's program has another entry point. It would be the place to load a newer library first.
clib base/lib/libpython3.7m.so.1.0 '#include <dlfcn.h>
    int _Py_UnixMain(void) { return !dlopen("old/mod.so", RTLD_NOW) || !dlopen("new/mod.so", RTLD_NOW); }' -ldl
program base/bin/python3.7 'int _Py_UnixMain(void); int main(void) { return _Py_UnixMain(); }' \
    base/lib/libpython3.7m.so.1.0 -Wl,-rpath,"$ORIGIN/../lib"
echo 'OMP_1.0 { omp_get_max_threads; };' > old.map
clib old/libgomp.so.1 'int omp_get_max_threads(void) { return 1; }' -Wl,--version-script,old.map
clib old/mod.so 'int omp_get_max_threads(void); int api(void) { return omp_get_max_threads(); }' \
    old/libgomp.so.1 -Wl,-rpath,"$ORIGIN"
clib new/mod.so 'int omp_get_num_places(void); int api(void) { return omp_get_num_places(); }' -lgomp
exits 1 base/bin/python3.7
cp base/bin/python3.7 python.before
exits 0 elfisolate fix --run -- base/bin/python3.7
cmp python.before base/bin/python3.7
