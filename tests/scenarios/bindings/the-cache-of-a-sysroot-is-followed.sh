#!/usr/bin/env bash
# In both of its formats, and with its entries for glibc-hwcaps.
# With -r, ldconfig writes its cache within root/, and with -X it touches no link.
source "$(dirname "$0")/../prelude.sh"

make_cache() { /sbin/ldconfig -X -r root "$@"; }

mkdir -p root/{etc,lib64}
cp -L /lib64/ld-linux-x86-64.so.2 "$(gcc -print-file-name=libc.so.6)" root/lib64
kinds root/opt/k/libk.so.1 1
kinds root/opt/k/glibc-hwcaps/x86-64-v2/libk.so.1 2
gcc "$T/kinds/program.c" root/opt/k/libk.so.1 -o program
exits 1 elfisolate check --sysroot root program
says 'libk.so.1, which is not found'

echo /opt/k > root/etc/ld.so.conf
for format in new compat; do
    make_cache -c $format
    exits 0 elfisolate check --sysroot root --bindings program
    says root/opt/k/ $'/libk.so.1\tprobe'
done

make_cache
exits 0 elfisolate check --sysroot root --bindings program
says $'x86-64-v2/libk.so.1\tprobe'
