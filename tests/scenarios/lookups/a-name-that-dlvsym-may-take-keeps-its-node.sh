#!/usr/bin/env bash
# dlvsym finds a name only in the node that it is given.
source "$(dirname "$0")/_fixtures.sh"

echo 'ACME_1.0 { global: *; };' > old.map
echo 'ACME_2.0 { global: widget_*; local: *; };' > new.map
clib t/libw.so 'int widget_open(void) { return 7; } int widget_shut(void) { return 1; } int inner;' \
    -Wl,--version-script=old.map
node_of() { nm -D --defined-only "$1" | sed -n "s/.* $2@@//p"; }
edits=('add-version --node ACME_2.0 --prefix widget_' 'apply-script new.map' 'hide --all --keep widget_* --version-node ACME_2.0')

printer t/main 'call(dlvsym(dlopen("libw.so", RTLD_NOW), "widget_open", "ACME_1.0"))' "$HERE"
prints 7 t/main
for edit in "${edits[@]}"; do
    read -ra edit <<< "$edit"
    # Edited alone, the library loses the node that the program asks for.
    rm -rf alone out && mkdir alone && cp t/libw.so alone
    exits 0 elfisolate "${edit[@]}" alone --in-place
    cp t/main alone
    prints -1 alone/main

    exits 0 elfisolate "${edit[@]}" t -o out
    says 't/main may give' 'the old node: widget_open'
    lazy_and_eager 7 out/main
    prints ACME_2.0 node_of out/libw.so widget_shut
done

# A program that asks for another node, or for none, holds nothing back.
printer t/main 'call(dlsym(dlopen("libw.so", RTLD_NOW), "widget_open")) + !!dlvsym(RTLD_DEFAULT, "x", "OTHER_1")' "$HERE"
exits 0 elfisolate apply-script new.map t -o moved
prints ACME_2.0 node_of moved/libw.so widget_open
lazy_and_eager 7 moved/main
