#!/usr/bin/env bash
# Any libz.so.1 will do for a user, so long as it has the functions that the user calls.
source "$(dirname "$0")/../prelude.sh"

user() { clib "$1/lib$2.so" "int $3(void); int $2(void) { return $3(); }" "$1/libz.so.1" -Wl,-rpath,"$ORIGIN"; }

giver old/libz.so.1 inflate 1
clib new/libz.so.1 'int inflate(void) { return 2; } int crc32_z(void) { return 3; }'
user old a inflate
user new b inflate
user new c crc32_z

elfisolate check --strict old/liba.so new/libb.so
elfisolate check --local new/libc.so --local old/liba.so
exits 1 elfisolate check old/liba.so new/libc.so
says 'lacks crc32_z'
