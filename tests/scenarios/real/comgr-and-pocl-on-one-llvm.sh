#!/usr/bin/env bash
# Both use Debian's libLLVM 15, and both register clang's options in it.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/real/_comgr.sh"
fetch DEBIAN comgr
fetch OPENCL pocl

export LD_LIBRARY_PATH=$DEBIAN/$LIB:$OPENCL/$LIB ALONE
comgr=$DEBIAN/$LIB/libamd_comgr.so.2
pocl=$OPENCL/$LIB/libpocl.so.2
kernel "$comgr"
ALONE=$(./opener local=./kernel.so kernel_checksum)

fails ./opener local="$pocl" local="$comgr"
says 'registered more than once'
exits 0 elfisolate check "$comgr" "$pocl"
exits 1 elfisolate check --strict "$comgr" "$pocl"

elfisolate hide --against "$pocl" "$comgr"
beside isolated/libamd_comgr.so.2 "$pocl" kernel_checksum
