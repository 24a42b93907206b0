#!/usr/bin/env bash
# Debian's comgr, on libLLVM 15, beside a library that exports all of a static LLVM 14.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/real/_comgr.sh"
fetch DEBIAN comgr
fetch STATIC host

export LD_LIBRARY_PATH=$DEBIAN/$LIB ALONE
comgr=$DEBIAN/$LIB/libamd_comgr.so.2
host=$STATIC/libhost.so
kernel "$comgr"
ALONE="$(./opener local=./kernel.so kernel_checksum) $(./opener local="$host" host_compile)"

fails ./opener global="$host" local="$comgr"
says 'registered more than once'
exits 1 elfisolate check "$comgr" "$host"

elfisolate hide --prefix llvm:: "$comgr"
beside isolated/libamd_comgr.so.2 "$host" kernel_checksum host_compile

rm -r isolated
elfisolate hide --prefix llvm:: "$host"
beside isolated/libhost.so "$comgr" kernel_checksum host_compile
