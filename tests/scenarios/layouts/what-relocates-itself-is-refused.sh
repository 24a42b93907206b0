#!/usr/bin/env bash
# The loader and a static PIE read their own .dynamic, and abort on a search path.
source "$(dirname "$0")/../prelude.sh"

cp /lib64/ld-linux-x86-64.so.2 ld.so
program static 'int main() {}' -static-pie

for file in ld.so static; do
    refuses 2 elfisolate set-runpath --set /x $file
    says 'relocates itself'
done
