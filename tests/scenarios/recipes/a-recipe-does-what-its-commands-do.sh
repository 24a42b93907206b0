#!/usr/bin/env bash
# One plan and one write. If an edit fails, nothing is written.
source "$(dirname "$0")/../prelude.sh"

shared_llvm t 1
shared_user t a
opener
commands=('hide --origin llvm --tag rocm' 'add-version --node A_1 --prefix a_' 'set-soname --suffix jl --only liba.so' 'set-runpath --add /opt/x')
cp -a t steps
echo 'version = 1' > elfisolate.toml
for command in "${commands[@]}"; do
    read -ra words <<< "$command"
    exits 0 elfisolate "${words[@]}" --in-place steps
    elfisolate "${words[@]}" t --print-recipe | sed 1d >> elfisolate.toml
done
exits 0 elfisolate apply t -o out
for file in liba-jl.so libLLVM-rocm.so.1; do
    same "$(exports steps/$file)" "$(exports out/$file)"
    for tag in NEEDED SONAME RUNPATH; do same "$(dynamic $tag steps/$file)" "$(dynamic $tag out/$file)"; done
done
lazy_and_eager 1 ./opener local=out/liba-jl.so a_version

printf '[[edit]]\ncommand = "hide"\norigin = "msgpack"\n' >> elfisolate.toml
refuses 1 elfisolate apply --in-place t

# A later edit takes the one symbol that an earlier one has changed.
fresh
clib t/libx.so 'int f(void) { return 1; } int g(void) { return 2; }'
echo 'V { global: f; g; local: *; };' > x.map
for first in 'apply-script x.map' 'add-version --node V --all'; do
    recipe "$first" 'hide --match g'
    exits 0 elfisolate apply t/libx.so -o out/
    same f@@V "$(exports out/libx.so | grep -v '^V')"
done

# The fused file, the library that stays and their users all follow the new names, and get the other edits.
fresh
giver t/libz.so.1 g 7
clib t/libdep.so.1 'int g(void); int f(void) { return g(); }' t/libz.so.1 -Wl,-rpath,"$ORIGIN"
taker t/libu.so.1 'f()' t/libdep.so.1 -Wl,-rpath,"$ORIGIN"
program t/main 'int api(void); int main(void) { return api() - 7; }' t/libu.so.1 -Wl,-rpath,"$ORIGIN"
program t/other 'int f(void); int main(void) { return f() - 7; }' t/libdep.so.1 -Wl,-rpath,"$ORIGIN"
for step in 'set-soname --suffix s' 'set-soname --suffix s --only libz*' 'add-version --node V --all'; do
    rm -rf out once
    recipe 'fuse --private libdep*' "$step" 'set-runpath --add /opt/x'
    exits 0 elfisolate apply t -o out
    same 0 "$(dynamic NEEDED out/libu*.so.1 | count libdep)"
    same "$ORIGIN:/opt/x" "$(dynamic RUNPATH out/main)"
    lazy_and_eager '' out/main
    lazy_and_eager '' out/other
    cp -a out once
    exits 0 elfisolate apply --in-place out
    diff -r once out
done

# A wheel keeps the original for a user that knows it by its new name.
mkdir -p w/p w/p-1.dist-info
cp t/lib* t/other w/p
printf 'Name: p\nVersion: 1\n' > w/p-1.dist-info/METADATA
printf 'Wheel-Version: 1.0\nTag: py3-none-any\n' > w/p-1.dist-info/WHEEL
(cd w && find p* -type f -printf '%p,,\n' > RECORD && mv RECORD p-1.dist-info && zip -qr ../p-1-py3-none-any.whl p*)
recipe 'fuse --private libdep*' 'set-soname --suffix s'
exits 0 elfisolate apply p-1-py3-none-any.whl -o wheels/
unzip -qd unpacked wheels/*.whl
lazy_and_eager '' unpacked/p/other
