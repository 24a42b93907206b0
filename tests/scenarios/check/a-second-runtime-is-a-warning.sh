#!/usr/bin/env bash
# Two files of libstdc++, or two OpenMP runtimes, often work and sometimes do not.
source "$(dirname "$0")/../prelude.sh"

opener
mkdir pkg
cp -L "$(g++ -print-file-name=libstdc++.so.6)" pkg
cxxlib libfirst.so -xc++ - <<< '#include <sstream>
    extern "C" int print() { std::ostringstream text; text << 1.5; return 1; }'
exits 0 elfisolate check opener --local libfirst.so --global pkg/libstdc++.so.6
says 'warning: libstdc++.so.6 is a second libstdc++'

for name in 0123abcd 4567cdef; do
    giver "libgomp-$name.so.1" omp_get_max_threads 1
    clib "lib$name.so" 'int omp_get_max_threads(void); int n(void) { return omp_get_max_threads(); }' \
        "libgomp-$name.so.1" -Wl,-rpath,"$ORIGIN"
done
exits 0 elfisolate check lib0123abcd.so lib4567cdef.so
says 'a second OpenMP runtime' '0 faults, 1 warning'
exits 0 elfisolate check --strict lib0123abcd.so
