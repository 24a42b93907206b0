#!/usr/bin/env bash
# liba.so replaces the hook() of libb.so, and still does when both are edited.
source "$(dirname "$0")/../prelude.sh"

opener
clib libb.so 'int hook(void) { return 1; } int f(void) { return hook(); }'
clib liba.so 'int f(void); int hook(void) { return 2; } int api(void) { return f(); }' libb.so -Wl,-rpath,"$ORIGIN"
lazy_and_eager 2 ./opener local=./liba.so api

elfisolate hide --all --keep api liba.so libb.so
lazy_and_eager 2 ./opener local=isolated/liba.so api
