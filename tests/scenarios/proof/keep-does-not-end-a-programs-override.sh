#!/usr/bin/env bash
# What --keep spares is bound to its own library, but not where a member overrides it.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

clib t/liba.so '__attribute__((weak)) int acme_error(void) { return 1; } int acme_run(void) { return acme_error(); }
    int api(void) { return acme_run(); }'
shows t/main 'api()); } int acme_error(void) { return (2' t/liba.so -Wl,-rpath,"$ORIGIN"
lazy_and_eager 2 t/main

exits 0 elfisolate hide --prefix acme_ --keep acme_error t
no_warnings
lazy_and_eager 2 isolated/t/main

# --bind-self asks for the opposite, and the report names what ends.
exits 0 elfisolate hide --bind-self t -o bound
says acme_error override
lazy_and_eager 1 bound/main
