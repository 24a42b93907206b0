#!/usr/bin/env bash
# The library that loses is the machine's zlib, so the one that wins is edited.
source "$(dirname "$0")/../prelude.sh"
need /usr/lib/x86_64-linux-gnu/libz.so.1

clib libmine.so 'const char *zlibVersion(void) { return "mine"; } int mine(void) { return *zlibVersion(); }'
clib libuser.so 'const char *zlibVersion(void); int is_real(void) { return *zlibVersion() == 49; }' -l:libz.so.1
program app '#include <dlfcn.h>
    int main(void) {
        dlopen("./libmine.so", RTLD_NOW | RTLD_GLOBAL);
        return !((int (*)(void))dlsym(dlopen("./libuser.so", RTLD_NOW), "is_real"))();
    }' -ldl
exits 1 ./app

# A dry run comes first, so that a wrong choice fails the test before it can touch the machine.
exits 0 elfisolate fix --json --run --dry-run -- ./app
json_is '[.edits[].files[] | select(.changed) | .output | select(startswith("/"))]' '[]'
elfisolate fix --run -- ./app
lazy_and_eager '' ./app
