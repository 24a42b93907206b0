#!/usr/bin/env bash
# The header of .dynstr has a wrong offset, and .dynsym has no header that would lead to it.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/inputs/_bytes.sh"

kinds libx.so 1
symbols=$(section_header libx.so .dynsym)
strings=$(section_header libx.so .dynstr)
poke libx.so "$symbols" 64 0
poke libx.so $((strings + 24)) 8 0

refuses 2 elfisolate set-runpath --add /some/folder libx.so
says '.dynstr does not agree'
