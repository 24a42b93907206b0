#!/usr/bin/env bash
# The library is several times the megabyte that one thread deflates.
source "$(dirname "$0")/../prelude.sh"
need zip unzip zstd

mkdir p
seq 700000 > blob
clib p/liba.so 'int f; __asm__(".section .rodata; .incbin \"blob\"");'
tar czf p.tar.gz p
tar caf p.tar.zst p
zip -qr p.zip p
for threads in 1 2 7; do
    RAYON_NUM_THREADS=$threads exits 0 elfisolate set-runpath --add /x p.tar.gz p.tar.zst p.zip -o $threads
    diff -r 1 $threads
done
exits 0 elfisolate set-runpath --add /x p
unzip -p 1/p.zip p/liba.so | cmp isolated/p/liba.so
tar xOf 1/p.tar.gz p/liba.so | cmp isolated/p/liba.so
