#!/usr/bin/env bash
# ROCm's own recipe for its LLVM, applied to Debian's. The result is stripped and linked to by each toolchain.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/real/_comgr.sh"
need eu-strip llvm-strip ld.gold ld.lld ld.mold
fetch DEBIAN comgr

export LD_LIBRARY_PATH=$DEBIAN/$LIB
kernel "$DEBIAN/$LIB/libamd_comgr.so.2"
checksum=$(./opener local=./kernel.so kernel_checksum)

elfisolate add-version --node ROCM_LLVM_15.0 --origin llvm "$DEBIAN/$LIB"/lib{LLVM-15.so.1,amd_comgr.so.2} -o out
elfisolate set-soname --suffix rocm --only 'libLLVM*' --in-place out/*
elfisolate set-runpath --set "$ORIGIN" --in-place out/*
lint "$DEBIAN/$LIB/libamd_comgr.so.2" out/libamd_comgr.so.2

# trial STRIPPER LINKER
trial() {
    rm -rf final
    cp -r out final
    "$1" final/*
    exits 0 readelf -V final/*
    says 'File: libLLVM-15-rocm.so.1'
    same 2 "$(said | count 'Name: ROCM_LLVM_15.0')"

    program program 'void *LLVMContextCreate(void); void *(*use)(void) = LLVMContextCreate;' \
        -fuse-ld="$2" -DPROGRAM "$T/real/kernel.c" final/* -Wl,--disable-new-dtags,-rpath,"$PWD/final"
    prints "$checksum" ./program
    exits 0 readelf -V program
    says ROCM_LLVM_15.0
}
trial true bfd
trial strip gold
trial eu-strip lld
trial llvm-strip mold
