#!/usr/bin/env bash
# Three LLVMs and two files of one SONAME, as a folder and as a tarball.
source "$(dirname "$0")/../prelude.sh"
slow

opener
mkdir tree
for n in 1 2 3; do
    static_user "u$n" "$n"
    mv "libu$n.so" tree
done
for n in 1 2; do
    giver "tree/$n/libsolver.so.1" f "$n"
    clib "tree/$n/libuser$n.so" "int f(void); int f$n(void) { return f(); }" "tree/$n/libsolver.so.1" -Wl,-rpath,"$ORIGIN"
done
use() {
    ./opener global="$1"/libu{1,2,3}.so global="$1/1/libuser1.so" global="$1/2/libuser2.so" u{1,2,3}_version f1 f2
}
exits 134 use tree

refuses 0 elfisolate fix --dry-run tree
exits 0 elfisolate fix tree
says 'hide llvm in' 'a private libsolver.so.1'
lazy_and_eager '1 2 3 1 2' use isolated/tree
exits 0 elfisolate check --strict isolated/tree

tar czf tree.tar.gz tree
elfisolate fix tree.tar.gz -o fixed.tar.gz
mkdir unpacked
tar xf fixed.tar.gz -C unpacked
lazy_and_eager '1 2 3 1 2' use unpacked/tree

refuses 1 elfisolate fix isolated/tree -o again
says --allow-empty

# Exit 0 must mean that it works.
giver libgone.so f 1
taker tree/libbroken.so 'f()' libgone.so
rm libgone.so
refuses 1 elfisolate fix tree -o broken
says 'libgone.so, which is not found' --force
exits 0 elfisolate fix tree -o broken --force
says 'not cured'

# A plain copy of the user would lose its LLVM, which is no concern once it has a private one.
shared_llvm . 1
shared_user . a
static_user b 2
exits 0 elfisolate fix liba.so libb.so -o loose/
no_warnings
lazy_and_eager '1 2' ./opener global=loose/libb.so local=loose/liba.so a_version b_version
