#!/usr/bin/env bash
# No edit makes room for initial-exec TLS, so fix prints a line to paste.
source "$(dirname "$0")/../prelude.sh"

opener
tls() { clib "$1" "__thread char block[$2]; int api(void) { return block[1] + 5; }" -ftls-model=initial-exec; }
tls libbig.so 4000
tls libsmall.so 1000
tls libmore.so 1000
job=(./opener local=./libbig.so api)
fails "${job[@]}"
says 'static TLS'
refuses 1 elfisolate fix --run -- "${job[@]}"
says 'libbig.so needs 4000 bytes of static TLS'
prints 5 bash -c "$(tail -n 1 "$STDOUT")"

# Files show it too.
exits 1 elfisolate check opener --local libbig.so
says 'static TLS'
prints 5 ./opener local=./libsmall.so api
exits 0 elfisolate check opener --local libsmall.so
fails ./opener local=./libsmall.so local=./libmore.so api
exits 1 elfisolate check opener --local libsmall.so --local libmore.so
says 'libmore.so needs'

# aarch64's linker sets no flag for it.
need aarch64-linux-gnu-gcc
CC=aarch64-linux-gnu-gcc clib arm/m.so '__thread char block[4000]; int PyInit_m(void) { return block[1]; }' -ftls-model=initial-exec
exits 1 elfisolate check --sysroot /usr/aarch64-linux-gnu arm/m.so
says 'm.so needs 4000 bytes of static TLS'
