#!/usr/bin/env bash
# netCDF's plugins define H5Z_DEFLATE as HDF5 does. It stays exported, and the private HDF5 must not run a stranger's.
source "$(dirname "$0")/../prelude.sh"

FILTER='static int run(void) { return ID; } int (*const H5Z_DEFLATE[])(void) = {run}; int H5_checksum(void) { return 10 * ID; }'
LIBRARY="$FILTER"' int (*const *volatile table)(void) = H5Z_DEFLATE; int h5_write(void) { return table[0]() + H5_checksum(); }'
opener
clib libstranger.so "$LIBRARY" -DID=2
clib t/libh5.so "$LIBRARY" -DID=1
clib t/module.so 'int h5_write(void); int api(void) { return h5_write(); }' t/libh5.so -Wl,-rpath,"$ORIGIN"
clib t/plugin.so "$FILTER" -DID=3 -Wl,--no-as-needed t/libh5.so -Wl,-rpath,"$ORIGIN"
prints 22 ./opener global=./libstranger.so local=t/module.so api
lazy_and_eager 33 ./opener global=t/plugin.so local=t/module.so api

exits 0 elfisolate hide --private libh5.so t -o out
says 'shares or overrides them'
lazy_and_eager 11 ./opener global=./libstranger.so local=out/module.so api
lazy_and_eager 33 ./opener global=out/plugin.so local=out/module.so api
lazy_and_eager 30 ./opener local=out/plugin.so H5_checksum

exits 0 elfisolate hide --private libh5.so --in-place out --json
json_is '[.files[].changed] | any' false

# A library that uses its own must go on seeing the override, and the copy, of a program that is no input.
fresh
SHARED='const int codec[2] = {1, 2}; int on_error(void) { return 1; }'
clib t/libdep.so "$SHARED int dep(void) { return codec[0]; }"
clib t/libapi.so "$SHARED int dep(void); int api(const int *it) { return (it == codec) + 10 * on_error() + 100 * dep(); }" \
    t/libdep.so -Wl,-rpath,"$ORIGIN"
program elsewhere/main 'extern const int codec[2]; int api(const int *); int on_error(void) { return 4; }
    int main(void) { return api(codec); }' t/libapi.so -Wl,-rpath,"$PWD/t"
exits 141 elsewhere/main
exits 0 elfisolate hide --private libdep.so --in-place t
exits 141 elsewhere/main
LD_BIND_NOW=1 exits 141 elsewhere/main
