#!/usr/bin/env bash
# GLib's users call g_module_symbol and g_module_open, and never the loader.
source "$(dirname "$0")/_fixtures.sh"

seeker t/libmodule.so 'int own(const char *name) { return call(dlsym(RTLD_DEFAULT, name)); }
    int opens(const char *name) { return !!dlopen(name, RTLD_NOW); }' "$HERE"
giver t/libdep.so f 1
taker t/libuser.so 'f()' t/libdep.so "$HERE"
clib t/libacme.so 'int own(const char *), opens(const char *); int on_click(void) { return 7; }
    int api(void) { return own("on_click") + 10 * opens("libdep.so"); }' t/libmodule.so "$HERE"
program t/main '#include <stdio.h>
    int api(void); int main(void) { printf("%d", api()); }' t/libacme.so "$HERE"
prints 17 t/main
exits 0 elfisolate hide --prefix on_ --private 'libdep*' --in-place t
lazy_and_eager 17 t/main
