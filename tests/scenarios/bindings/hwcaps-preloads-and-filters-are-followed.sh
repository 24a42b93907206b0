#!/usr/bin/env bash
# Three ways in which a symbol comes from another file than the one that was linked to.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/bindings/_tracing.sh"

for n in 1 2 3; do
    kinds $n/libk.so.1 $n
done
mkdir -p 1/glibc-hwcaps/x86-64-v2
cp 2/libk.so.1 1/glibc-hwcaps/x86-64-v2
gcc "$T/kinds/program.c" 1/libk.so.1 -o program
giver libpre.so probe 9
giver 3/libfilter.so probe 0 -Wl,--filter=libk.so.1
program filtered 'int probe(void); int main() { return probe(); }' 3/libfilter.so

binds_as_predicted LD_LIBRARY_PATH="$PWD/1" ./program
binds_as_predicted LD_LIBRARY_PATH="$PWD/3" LD_PRELOAD="$PWD/libpre.so" ./program
binds_as_predicted LD_LIBRARY_PATH="$PWD/3" ./filtered
