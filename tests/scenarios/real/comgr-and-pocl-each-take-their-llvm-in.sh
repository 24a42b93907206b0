#!/usr/bin/env bash
# ROCm's test of a safe library: nm -D and ldd show no LLVM. pocl takes libclang-cpp in too.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/real/_comgr.sh"
fetch DEBIAN comgr
fetch OPENCL pocl
fetch HOST host

export LD_LIBRARY_PATH=$DEBIAN/$LIB:$OPENCL/$LIB ALONE
comgr=$DEBIAN/$LIB/libamd_comgr.so.2
pocl=$OPENCL/$LIB/libpocl.so.2
kernel "$comgr"
ALONE=$(./opener local=./kernel.so kernel_checksum)
fails ./opener global="$HOST/libhost.so" local="$comgr"
fails ./opener local="$pocl" local="$comgr"

exits 0 elfisolate fuse --prefix llvm:: "$comgr" "$pocl"
says libclang-cpp
same 'libamd_comgr.so.2 libpocl.so.2' "$(cd isolated && echo *)"
for fused in isolated/*; do
    exits 0 readelf -W --dyn-syms --dynamic "$fused"
    lacks LLVM _ZN4llvm _ZN5clang libclang
done
same "$(exports "$comgr")" "$(exports isolated/libamd_comgr.so.2 | grep -v '^_Z')"
[ "$(size isolated/libamd_comgr.so.2)" -lt "$(stat -Lc %s "$comgr" "$DEBIAN/$LIB/libLLVM-15.so.1" | jq -s add)" ]

beside isolated/libamd_comgr.so.2 "$HOST/libhost.so" kernel_checksum
prints "$ALONE" ./opener global=isolated/libpocl.so.2 local="$comgr" local=./kernel.so kernel_checksum
