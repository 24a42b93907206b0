#!/usr/bin/env bash
# Its UNIQUE symbol made dlclose do nothing, and the caller goes on using the code.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

cxx liba.so "$(counter api)"
program main '#include <dlfcn.h>
#include <stdio.h>
int main(int count, char **arguments) {
    void *library = dlopen(arguments[1], RTLD_NOW);
    int (*api)(void) = dlsym(library, "api");
    dlclose(library);
    printf("%d", api());
}'
prints 1 ./main ./liba.so
cxx libweak.so "$(counter api)" -fno-gnu-unique
fails ./main ./libweak.so

elfisolate hide --prefix acme:: liba.so
prints 1 ./main isolated/liba.so
elfisolate add-version --node A --prefix acme:: liba.so -o versioned.so
prints 1 ./main ./versioned.so
