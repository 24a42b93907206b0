#!/usr/bin/env bash
# The program looks up a name of the plugin, and the linker keeps that string as the tail of a longer one.
source "$(dirname "$0")/../prelude.sh"

clib t/plugin.so 'int acme_init(void) { return 7; } int acme_other(void) { return 1; } int api(void) { return 0; }'
program t/main '#include <dlfcn.h>
#include <stdio.h>
int main(void) {
    int (*init)(void) = dlsym(dlopen("plugin.so", RTLD_NOW), "acme_init");
    return init ? !printf("%d", init()) : puts("cannot find acme_init");
}' -O2 -Wl,-rpath,"$ORIGIN"
same 1 "$(readelf -p .rodata t/main | count acme_init)"

exits 0 elfisolate hide --prefix acme_ t
says t/main dlsym '--keep acme_init'
lacks acme_other
fails isolated/t/main

exits 0 elfisolate hide --prefix acme_ --keep acme_init t -o kept
no_warnings
prints 7 kept/main
