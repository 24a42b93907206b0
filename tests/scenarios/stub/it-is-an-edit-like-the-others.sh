#!/usr/bin/env bash
# Folders, archives, a dry run, JSON, a second run, and the commands that meet a stub later.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/stub/_trials.sh"
need jq

giver tree/lib/libdep.so f 1
taker tree/lib/libreal.so.1.2 'f()' tree/lib/libdep.so -Wl,-rpath,"$ORIGIN",-soname,libreal.so.1
ln -s libreal.so.1.2 tree/lib/libreal.so.1
program tree/bin/main 'int api(void); int main(void) { return api() - 1; }' tree/lib/libreal.so.1 -Wl,-rpath,"$ORIGIN/../lib"
tar czf tree.tar.gz tree

refuses 1 elfisolate stub tree
says --only
refuses 1 elfisolate stub --only 'libnone*' tree
edit=(elfisolate stub --namespace --only 'libreal*')
refuses 0 "${edit[@]}" --dry-run --json tree
json_is '[.files[].stub // empty | .target, .namespace, .opens_first]' "[\"$ORIGIN/real-libreal.so.1.2\",true,[]]"

exits 0 "${edit[@]}" tree.tar.gz -o out.tar.gz
mkdir unpacked
tar xf out.tar.gz -C unpacked
unpacked/tree/bin/main
cmp tree/lib/libreal.so.1.2 unpacked/tree/lib/real-libreal.so.1.2

exits 0 "${edit[@]}" --in-place tree --run -- tree/bin/main
diff -r tree unpacked/tree
refuses 0 "${edit[@]}" --in-place tree
says 'such a stub already'
refuses 0 elfisolate stub --namespace --in-place tree/lib/libreal.so.1
refuses 1 elfisolate stub --only 'libreal*' --in-place tree
says 'other options'
exits 0 elfisolate inspect tree/lib/libreal.so.1
says "a stub: opens $ORIGIN/real-libreal.so.1.2 at the first call, in a namespace"
exits 0 elfisolate check tree

# A stub that is copied takes its library along.
fresh
opener
giver libone.so f 1
stub_as plain libone.so
exits 0 elfisolate check plain
exits 0 elfisolate stub plain/libone.so -o again/
diff -r plain again
exits 0 elfisolate set-runpath --add /a/long/way/off plain/libone.so -o edited/
prints 1 ./opener local=edited/libone.so f
refuses 1 elfisolate rename --match f plain
says 'is a stub'
rm again/real-libone.so
exits 1 elfisolate check again/libone.so
says real-libone.so

# A plain stub isolates nothing, and `check` sees through it.
shared_llvm one 1
shared_user one a
static_user b 2
stub_as plain one/liba.so
exits 1 elfisolate check ./libb.so plain/liba.so

# In a recipe, the real file has the other edits.
printf '[[edit]]\ncommand = "%s"\n%s\n' hide 'origin = ["llvm"]' stub '' > recipe.toml
exits 0 elfisolate apply --recipe recipe.toml one/liba.so -o both/
rm -r one
lazy_and_eager '1 2' ./opener global=./libb.so local=both/liba.so a_version b_version
