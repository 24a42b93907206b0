#!/usr/bin/env bash
# Hidden names leave the string table, unless --keep-names asks for them.
source "$(dirname "$0")/../prelude.sh"

kinds libx.so 1

elfisolate hide --prefix dep_ libx.so -o plain.so
exits 0 readelf -p .dynstr plain.so
lacks dep_

elfisolate hide --prefix dep_ --keep-names libx.so
same 1 "$(readelf -W --dyn-syms isolated/libx.so | count 'LOCAL  HIDDEN .* dep_unused$')"
