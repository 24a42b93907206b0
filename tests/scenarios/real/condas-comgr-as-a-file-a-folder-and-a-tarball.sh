#!/usr/bin/env bash
# conda's comgr beside Debian's build of the same LLVM 19, and beside AMD's own LLVM.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/real/_comgr.sh"
fetch DEBIAN llvm19
fetch CONDA conda-comgr
fetch AMD amd-llvm

export LD_LIBRARY_PATH=$DEBIAN/$LIB
comgr=$CONDA/env/lib/libamd_comgr.so.2
debians=$DEBIAN/$LIB/libLLVM.so.19.1
amds=$AMD/librocmllvm.so
kernel "$comgr"
ALONE=$(./opener local="$comgr" local=./kernel.so kernel_checksum)

differ '' "$(crossings conda-comgr global="$debians" local="$comgr")"
exits 1 elfisolate check "$comgr" "$debians"
exits 1 elfisolate check "$comgr" "$amds"

elfisolate hide --prefix llvm:: "$comgr"
beside isolated/libamd_comgr.so.2 "$debians" kernel_checksum
beside isolated/libamd_comgr.so.2 "$amds" kernel_checksum

tar cf env.tar -C "$CONDA" env
elfisolate hide --origin llvm --in-place env.tar
elfisolate hide --origin llvm "$CONDA/env" -o tree
tar xf env.tar
mv tree moved
diff -r --no-dereference env moved
prints "$ALONE" ./opener global="$debians" local=moved/lib/libamd_comgr.so.2 local=./kernel.so kernel_checksum
