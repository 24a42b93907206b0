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
says '1 selected name stays exported, since t/main may give it to dlsym: acme_init'
no_warnings
lazy_and_eager 7 isolated/t/main
prints $'acme_init\napi' exports isolated/t/plugin.so

# Its exact name overrules the guess.
exits 0 elfisolate hide --prefix acme_ --match acme_init t -o named
fails named/main

echo '{ global: api; local: *; };' > api.map
exits 0 elfisolate apply-script api.map t -o scripted
lazy_and_eager 7 scripted/main
prints $'acme_init\napi' exports scripted/plugin.so
