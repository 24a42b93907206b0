#!/usr/bin/env bash
# fix --print-recipe edits nothing, and `apply` then does what fix would have.
source "$(dirname "$0")/../prelude.sh"

mkdir t
static_user a 1
static_user b 2
mv liba.so libb.so t
opener
both() { ./opener global="$1/liba.so" global="$1/libb.so" b_version; }
fails both t
exits 1 elfisolate check t

refuses 0 elfisolate fix t --print-recipe
cp "$STDOUT" elfisolate.toml
exits 0 elfisolate apply t -o applied
exits 0 elfisolate fix t -o fixed
for file in liba.so libb.so; do same "$(exports fixed/$file)" "$(exports applied/$file)"; done
lazy_and_eager 2 ./opener global=applied/liba.so global=applied/libb.so b_version

refuses 0 elfisolate fix --print-recipe --run -- ./opener global=t/liba.so global=t/libb.so b_version
says 'command = "hide"' llvm

# The package's other modules follow a cure, so the recipe includes them.
fresh
opener
for p in p q; do
    clib site/$p/lib$p.so "int LLVMVersion(void) { return '$p'; } int ${p}_api(void) { return LLVMVersion() == '$p' ? 1 : *(volatile int *)0; }"
    clib site/$p/more/libuser.so 'int LLVMVersion(void); int api(void) { return LLVMVersion(); }' site/$p/lib$p.so -Wl,-rpath,"$ORIGIN/.."
    mkdir site/$p-1.dist-info
    printf '%s,,\n' $p/lib$p.so $p/more/libuser.so > site/$p-1.dist-info/RECORD
done
exits 0 elfisolate fix --print-recipe --run -- ./opener global=site/p/libp.so global=site/q/libq.so q_api
cp "$STDOUT" elfisolate.toml
says more/libuser.so
exits 0 elfisolate apply --in-place site
lazy_and_eager 1 ./opener global=site/p/libp.so global=site/q/libq.so q_api
