#!/usr/bin/env bash
# Each plugin defines acme::name(). That must not part either from the registry in the library that both need.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

opener
cxx t/libcore.so "$(counter core)"
for name in a b; do
    cxx t/$name.so "$(counter $name) namespace acme { const char *name() { return \"$name\"; } }" t/libcore.so
done
elfisolate hide --prefix acme:: t
for tree in t isolated/t; do
    lazy_and_eager '1 2 3' ./opener local=$tree/{a,b}.so a b core
done
