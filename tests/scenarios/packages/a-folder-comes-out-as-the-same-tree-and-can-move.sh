#!/usr/bin/env bash
# Types, modes, link counts, times and links are kept, and what is no library is copied as it is.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/packages/_fixtures.sh"

listing() { find "$1" -printf '%P %y %m %n %T@ %l\n' | sed 's/-own//g' | LC_ALL=C sort; }

install_prefix
exits 134 ./opener global=./libb.so local=p/lib/liba.so
says 'registered more than once'

elfisolate hide --origin llvm --tag own p
diff <(listing p) <(listing isolated/p)
for file in lib/object.o lib/kernel.hsaco lib/libscript.so debug/libb.debug bin/tool; do
    cmp p/$file isolated/p/$file
done

cp -a p q
elfisolate hide --origin llvm --tag own --in-place q
diff -r --no-dereference q isolated/p

# A second run replaces the first one's output.
elfisolate hide --origin llvm --tag own p
mv isolated/p moved
rm -r p
prints libLLVM-own.so.1 readlink moved/lib/libLLVM.so
prints libLLVM-own.so.1.0 readlink moved/lib/libLLVM-own.so.1
prints ../lib/libLLVM-own.so.1.0 readlink moved/share/llvm
prints 1 moved/bin/tool
prints '1 2' ./opener global=./libb.so local=moved/lib/liba.so local="$(echo moved/share/1*/no-extension)" \
    a_version b_version
