#!/usr/bin/env bash
# Each is named as damage in the input, and is not left for the verifier to find in the output.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/inputs/_bytes.sh"

offset_of() { peek libx.so $(($(section_header libx.so "$1") + 24)) 8; }

# entry TAG   The offset of a dynamic entry.
entry() {
    local at
    at=$(offset_of .dynamic)
    while [ "$(peek libx.so "$at" 8)" != $(($1)) ]; do at=$((at + 16)); done
    echo "$at"
}

# is_refused OFFSET WIDTH VALUE MESSAGE
is_refused() {
    cp libx.so damaged.so
    poke damaged.so "$1" "$2" "$3"
    refuses 2 elfisolate hide --prefix dep_ damaged.so
    says "$4"
    lacks verification
}

kinds libx.so 1
is_refused $(($(offset_of .dynsym) + 4)) 1 0x10 'does not start with the null symbol'
is_refused $(($(offset_of .dynsym) + 6)) 2 2 'does not start with the null symbol'

# DT_JMPREL, a third of an entry into the other table. No section header shows that.
poke libx.so "$(section_header libx.so .rela.plt)" 64 0
is_refused $(($(entry 23) + 8)) 8 $(($(offset_of .rela.dyn) + 8)) 'relocation table'
