#!/usr/bin/env bash
# Four runs at once write to one folder. All succeed, and each file is wholly one run's.
source "$(dirname "$0")/../prelude.sh"

shared_llvm x 1
shared_user x a
for tag in a b; do
    elfisolate hide --origin llvm --tag $tag x/liba.so -o $tag/
done

shopt -s dotglob
for _ in 1 2 3 4 5; do
    rm -rf out
    runs=()
    for tag in a b a b; do
        elfisolate hide --origin llvm --tag $tag x/liba.so -o out/ &
        runs+=($!)
    done
    for pid in "${runs[@]}"; do
        wait "$pid"
    done
    for file in out/*; do
        cmp -s "$file" "a/${file#out/}" || cmp "$file" "b/${file#out/}"
    done
done
prints '' find . -name '.elfisolate*'
