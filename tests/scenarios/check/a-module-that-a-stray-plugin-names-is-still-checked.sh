#!/usr/bin/env bash
# A plugin needs the module and cannot find it, as in triton. Python opens the module regardless.
source "$(dirname "$0")/../prelude.sh"

clib a/libhost.so 'int state = 1; int get(void) { return state; }'
clib b/_C/libmod.so 'int state = 2; int get(void) { return state; } int PyInit_libmod(void) { return get(); }'
giver b/plugins/libplug.so plug 0 -Wl,--no-as-needed b/_C/libmod.so

exits 1 elfisolate check a b
says 'libhost.so captures 2 symbols of libmod.so'
lacks 'libmod.so is opened first, with RTLD_GLOBAL'
