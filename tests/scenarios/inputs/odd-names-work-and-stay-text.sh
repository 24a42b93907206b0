#!/usr/bin/env bash
# Quotes, escape sequences and bytes that are not UTF-8, in a folder's name and in a symbol's.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/check/_cures.sh"

folder=$'it\'s "a" \e[31m\xff'
symbol=$'"bad\e\xff"'
opener
for n in 1 2; do
    lib "$folder/-lib $n.so" -xassembler - -Wl,-z,noexecstack <<EOF
.globl $symbol, f$n
.type $symbol, @function
$symbol: mov \$$n, %eax; ret
f$n: jmp $symbol@PLT
EOF
done

exits 0 elfisolate inspect --list "$folder/-lib 1.so"
says 'bad\x1b\xff'
lacks $'\e' $'\xef\xbf\xbd'
exits 1 elfisolate check "$folder"/*
says 'bad\x1b\xff' '\x1b[31m\xff/'
lacks $'\e' $'\xef\xbf\xbd'
run elfisolate check "$folder"/* --json
json_is '.findings[0].examples[0]' $'bad\e\\xff'

# The suggested command is quoted well enough to run.
exits 0 eval "$(cures elfisolate check "$folder"/* | sed -n 1p)"
says '1 symbol hidden'
for file in "$folder"/*; do
    [ -e "isolated/${file##*/}" ] || cp "$file" isolated
done
prints '1 2' ./opener global='isolated/-lib 1.so' local='isolated/-lib 2.so' f1 f2
