#!/usr/bin/env bash
# A library names its plugins' folder as it will be installed, and both lie unpacked elsewhere, as HDF5 from a .deb.
source "$(dirname "$0")/_fixtures.sh"

seeker stage/opt/dep/libdep.so.1 '#include <stdlib.h>
int id; int get_id(void) { return id; }
int api(void) {
    char path[4096];
    snprintf(path, sizeof path, "%s/filter.so", getenv("PLUGINS") ?: "/opt/dep/plugins");
    id = 7;
    return call_in(path, "filter");
}'
clib stage/opt/dep/plugins/filter.so 'int get_id(void); int filter(void) { return get_id(); }' stage/opt/dep/libdep.so.1
printer app/main 'api()' stage/opt/dep/libdep.so.1
export LD_LIBRARY_PATH=stage/opt/dep PLUGINS=stage/opt/dep/plugins
prints 7 app/main
elfisolate hide --private 'libdep*' app/main -o forced/ --force
prints 0 forced/main

refuses 1 elfisolate hide --private 'libdep*' app/main -o out/
says 'add to the inputs: stage/opt/dep/plugins;'

# In place, the plugin would go over to the copy, and the original's other users with it.
refuses 1 elfisolate hide --private 'libdep*' --in-place app/main stage/opt/dep/plugins
says 'it stays for its other users'
refuses 1 elfisolate hide --private 'libdep*' --in-place app/main
says 'add to the inputs: stage/opt/dep;'
exits 0 elfisolate hide --private 'libdep*' --in-place app/main stage/opt/dep
lazy_and_eager 7 app/main

# An optimiser cuts the path into vectors and words. Only the folder that all of them spell counts.
for folder in /opt/dep/mod /opt/dep/plugins/ /opt/dep/plugins-for-1.2/filters /opt/dep/plugins-for-1.2/filters/of/images; do
    fresh
    cxxlib stage/opt/dep/libdep.so.1 -O2 -xc++ - <<< '#include <dlfcn.h>
        #include <string>
        __attribute__((noipa)) static int call(const std::string &folder) {
            return ((int (*)())dlsym(dlopen(("stage" + folder + "/filter.so").c_str(), RTLD_NOW), "filter"))(); }
        static int id;
        extern "C" int get_id() { return id; }
        extern "C" __attribute__((flatten)) int api() { id = 7; return call("'$folder'"); }'
    same '' "$(tr '\0' '\n' < stage/opt/dep/libdep.so.1 | grep -ax "$folder" | grep -v filters$ || true)"
    for place in $folder /opt/dep/plugins-for-1.1/filters; do
        clib "stage$place/filter.so" 'int get_id(void); int filter(void) { return get_id(); }' stage/opt/dep/libdep.so.1
    done
    printer app/main 'api()' stage/opt/dep/libdep.so.1
    prints 7 app/main
    elfisolate hide --private 'libdep*' app/main -o forced/ --force
    prints 0 forced/main
    refuses 1 elfisolate hide --private 'libdep*' app/main -o out/
    says "add to the inputs: stage${folder%/};"
done
