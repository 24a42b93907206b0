#!/usr/bin/env bash
# Clashes come first, optional plugins last, and a suggested command fits on a screen.
source "$(dirname "$0")/../prelude.sh"

opener
giver libgone.so.1 f 1
for n in 1 2 3 4; do
    taker "tree/plugins/libplug$n.so" 'f()' libgone.so.1
done
rm libgone.so.1
for n in $(seq 300); do
    echo "namespace acme { int value$n = ID; int get$n() { return value$n; } }"
done > acme.cpp
for n in 1 2; do
    cxxlib "tree/lib$n.so" -DID=$n acme.cpp -xc++ - <<< "namespace acme { int get7(); } extern \"C\" int api$n() { return acme::get7(); }"
done
prints '1 1' ./opener global=tree/lib1.so local=tree/lib2.so api1 api2

exits 1 elfisolate check tree
same 'fault (acme::) warning' "$(grep -oE '^(fault|warning)[^ :]*( \(.*::\))?' "$STDOUT" | paste -sd ' ')"
says '3 more findings of the same cause' '1 fault, 1 warning' '--prefix acme::'
eval "$(sed -n 's/^  cure  *//p' "$STDOUT")"
lazy_and_eager '1 2' ./opener global=isolated/tree/lib1.so local=isolated/tree/lib2.so api1 api2

exits 1 elfisolate check --verbose tree
same 4 "$(count '^warning' "$STDOUT")"
exits 1 elfisolate check --json tree
json_is '[.findings[].cause]' '[0,0,1,1,1,1]'
