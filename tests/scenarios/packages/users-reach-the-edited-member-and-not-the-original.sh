#!/usr/bin/env bash
# Each of these ways to find a library would lead from the output back to a file that was not edited.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/packages/_fixtures.sh"

start() {
    fresh
    opener
    chain p "$@"
}
output_works() { prints 7 ./opener local=out/libtop.so top; }

# A search path that names the build folder first.
start -Wl,-rpath,"$PWD/build"
cp -r p build
elfisolate hide --match dep_f p -o out
output_works

# A link that is not among the inputs.
start
elfisolate hide --match dep_f p/libtop.so p/libdep.so.1.2 -o out
output_works

# An absolute link.
start
ln -sf "$PWD/p/libdep.so.1.2" p/libdep.so.1
elfisolate rename --match dep_f p -o out
output_works
rm -r out
elfisolate set-soname --suffix r --only 'libdep*' p -o out
output_works

# An absolute DT_NEEDED.
start
elfisolate patchelf --replace-needed libdep.so.1 "$PWD/p/libdep.so.1.2" p/libtop.so
elfisolate hide --match dep_f p -o out
output_works

# Within a sysroot, an absolute link stays absolute.
chain s/lib
ln -sf /lib/libdep.so.1.2 s/lib/libdep.so.1
elfisolate set-soname --suffix r --sysroot s --in-place s
prints /lib/libdep-r.so.1.2 readlink s/lib/libdep-r.so.1
