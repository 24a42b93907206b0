#!/usr/bin/env bash
# A binding library has stand-ins for functions that some Pythons lack, and libpython has the real ones.
source "$(dirname "$0")/../prelude.sh"

clib base/libpython3.9.so.1.0 'int Py_BytesMain(void) { return 0; } int PyMethod_New(void) { return 1; }'
clib libbinding.so 'int PyMethod_New(void) { return 2; } int api(void) { return PyMethod_New(); }'
opener -Wl,--no-as-needed,-rpath,"$ORIGIN/base" base/libpython3.9.so.1.0
prints 1 ./opener local=./libbinding.so api
exits 0 elfisolate check --run -- ./opener local=./libbinding.so api
