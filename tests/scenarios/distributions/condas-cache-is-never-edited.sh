#!/usr/bin/env bash
# micromamba's soft links lead into its package cache, and a library's own links lead to those.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/formats/_packages.sh"
need micromamba zip zstd

opener
giver p/lib/libdep.so.1 g 7
mv p/lib/libdep.so.1{,.2}
ln -s libdep.so.1.2 p/lib/libdep.so.1
taker p/lib/libtop.so 'g()' p/lib/libdep.so.1 -Wl,-rpath,"$ORIGIN"
mkdir p/lib/cmake
echo 'set(DEP "lib/libdep.so.1.2")' > p/lib/cmake/dep.cmake
manifests write-conda p p
pack_conda p p-1-0

for input in env/lib/libdep.so.1 env; do
    rm -rf env cache.*
    conda_install env --always-softlink "$PWD/p-1-0.conda"
    [ -L env/lib/libtop.so ]
    before=$(cd cache.* && snapshot)
    elfisolate set-soname --suffix x --only 'libdep*' --in-place $input
    same "$before" "$(cd cache.* && snapshot)"
    lazy_and_eager 7 ./opener local=env/lib/libtop.so api
    prints libdep-x.so.1.2 readlink env/lib/libdep-x.so.1
    grep -q libdep-x.so.1.2 env/lib/cmake/dep.cmake
    exits 0 manifests verify-prefix env p
    says lib/libdep-x.so.1.2
done
