#!/usr/bin/env bash
# CET and BTI need every part to have them. An executable stack needs one.
source "$(dirname "$0")/../prelude.sh"
need aarch64-linux-gnu-gcc

# marks DEPENDENCY-FLAGS USER-FLAGS
marks() {
    giver libdep.so f 1 -nostdlib "$1"
    taker libuser.so 'f()' -nostdlib libdep.so -Wl,-rpath,"$ORIGIN" "$2"
    elfisolate fuse --private 'libdep*' libuser.so
    exits 0 readelf -Wnl isolated/libuser.so
}
marks -fcf-protection=full -fcf-protection=full
says 'IBT, SHSTK' GNU_PROPERTY
lacks RWE
marks -fcf-protection=return -fcf-protection=full
says SHSTK
lacks IBT
marks -Wl,-z,execstack -fcf-protection=full
says RWE
lacks SHSTK

export CC=aarch64-linux-gnu-gcc
marks -mbranch-protection=bti -mbranch-protection=bti
says BTI
marks -mbranch-protection=none -mbranch-protection=bti
lacks BTI
