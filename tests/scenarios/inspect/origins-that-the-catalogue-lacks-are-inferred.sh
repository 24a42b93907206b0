#!/usr/bin/env bash
# A namespace or a C prefix that several unclassified symbols share is listed as --prefix takes it.
source "$(dirname "$0")/../prelude.sh"

for n in 1 2 3 4 5; do
    echo "namespace xla { int f$n() { return $n; } } extern \"C\" int hwloc_g$n() { return $n; }"
done > bundle.cpp
echo 'extern "C" int hwloc_init() { return 0; } extern "C" int own_api() { return xla::f1(); }' >> bundle.cpp
cxxlib libbundle.so bundle.cpp

exits 0 elfisolate inspect --json libbundle.so
json_is '[.files[0].inferred[] | [.prefix, .exports]]' '[["hwloc_",6],["xla::",5]]'
exits 0 elfisolate inspect libbundle.so
says 'xla::' 'hwloc_' inferred
lacks own_

elfisolate hide --prefix xla:: --prefix hwloc_ libbundle.so
prints own_api exports isolated/libbundle.so
