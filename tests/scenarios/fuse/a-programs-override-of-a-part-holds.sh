#!/usr/bin/env bash
# A program opens a plugin, and its functions take the place of those in the plugin's library.
source "$(dirname "$0")/../prelude.sh"

# host SOURCE   Builds a program that prints what the plugin's api() returns.
host() {
    g++ -xc++ - -o tree/app -rdynamic -ldl <<EOF
#include <dlfcn.h>
#include <stdio.h>
$1
int main(int, char **argv) { printf("%d\n", ((int (*)())dlsym(dlopen(argv[1], RTLD_LAZY), "api"))()); }
EOF
}

# plugin SOURCE   Builds a library with core(), and a plugin that returns it.
plugin() {
    cxxlib tree/libcore.so -xc++ - <<< "$1"
    cxxlib tree/plugin.so -xc++ - -xnone tree/libcore.so -Wl,-rpath,"$ORIGIN" <<< 'int core(); extern "C" int api() { return core(); }'
}

plugin 'int hook() { return 1; } int core() { return hook(); }'
host 'int hook() { return 2; }'
prints 2 tree/app tree/plugin.so
exits 0 elfisolate fuse --private 'libcore*' tree -o hooked
says 'tree/app shares or overrides it: hook()'
lazy_and_eager 2 hooked/app hooked/plugin.so
elfisolate hide --private 'libcore*' tree -o hidden
lazy_and_eager 2 hidden/app hidden/plugin.so

# Inline code stays shared within a package too, as it does under `hide`.
inline='__attribute__((noinline, used)) inline int twice(int n) { return 2 * n; }'
plugin "$inline volatile int n = 2; int core() { return twice(n); }"
host "$inline"
exits 0 elfisolate fuse --private 'libcore*' tree -o called
says 'shares or overrides it: twice(int)'
lazy_and_eager 4 called/app called/plugin.so

plugin "$inline int (*volatile stored)(int) = twice; int core() { return stored(2); }"
exits 0 elfisolate fuse --private 'libcore*' tree -o stored
says 'shares or overrides it: twice(int)'
