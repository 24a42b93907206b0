#!/usr/bin/env bash
# A selector that has no effect draws a warning, even where the others select something.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/classify/_names.sh"

library_of _ZN3foo1aEv bar_b api
working=(--prefix foo:: --match 'bar*' --match api)

names_the_idle_ones() {
    exits 0 elfisolate "$@" libx.so "${working[@]}" --prefix fooo:: --match 'baz*' --keep apy
    says '--prefix fooo:: matches no symbol' "--match 'baz*' matches no symbol" '--keep apy spares nothing'
    exits 0 elfisolate "$@" libx.so "${working[@]}" --keep api
    lacks 'matches no' 'spares nothing'
}
names_the_idle_ones inspect
names_the_idle_ones hide
names_the_idle_ones rename
names_the_idle_ones add-version --node N
