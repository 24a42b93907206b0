#!/usr/bin/env bash
# Each file is there, and the real loader will not have it.
source "$(dirname "$0")/../prelude.sh"
need ld.lld

opener
giver good/libf.so.1 f 0
program app 'int f(void); int main(void) { return f(); }' good/libf.so.1 -Wl,-rpath,"$ORIGIN/bad:$ORIGIN/good"
exits 0 elfisolate check app
mkdir bad
printf libf.so.1.2 > bad/libf.so.1
exits 127 ./app
exits 1 elfisolate check app
says 'bad/libf.so.1 is not an ELF file' 'replace or remove bad/libf.so.1'

clib librelr.so 'int puts(const char *); static int x; int *p = &x; int f(void) { return puts(""); }' \
    -fuse-ld=lld -Wl,--pack-dyn-relocs=relr
exits 3 ./opener local=./librelr.so
exits 1 elfisolate check --json librelr.so
json_is '.findings[].kind' unloadable
says GLIBC_ABI_DT_RELR

giver libshy.so f 1 -Wl,-z,nodlopen
exits 3 ./opener local=./libshy.so
exits 1 elfisolate check opener --local libshy.so
says nodlopen
exits 0 elfisolate check libshy.so
