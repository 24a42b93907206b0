#!/usr/bin/env bash
# A symbol, a library and a version that are missing.
source "$(dirname "$0")/../prelude.sh"

conv2d() {
    echo "namespace ck { template <int N, class T> struct Conv {}; void add_device_conv2d(Conv<2, $1> &) $2 }"
}

opener
conv2d float '{}' | cxxlib libck.so -xc++ -
cxxlib libMIOpen.so.1 -xc++ - -xnone libck.so -Wl,-rpath,"$ORIGIN" \
    <<< "$(conv2d float ';') void *use = (void *)ck::add_device_conv2d;"
elfisolate check libMIOpen.so.1

conv2d double '{}' | cxxlib libck.so -xc++ -
exits 3 ./opener local=./libMIOpen.so.1
says 'undefined symbol'
exits 1 elfisolate check libMIOpen.so.1
says '(ck)' ck::add_device_conv2d nearest "\`2, double>\` where the import has \`2, float>\`"

rm libck.so
exits 1 elfisolate check libMIOpen.so.1
says 'libck.so, which is not found'

echo 'K_2 { *; };' > newer
echo 'K_1 { *; };' > older
kinds libk.so 1 -Wl,--version-script=newer
gcc "$T/kinds/program.c" libk.so -Wl,-rpath,"$ORIGIN" -o user
kinds libk.so 1 -Wl,--version-script=older
exits 1 ./user
says K_2
exits 1 elfisolate check user
says 'needs version K_2' K_1 '1 fault,'
