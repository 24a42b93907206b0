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
