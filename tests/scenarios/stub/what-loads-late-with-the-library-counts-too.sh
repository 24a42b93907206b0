#!/usr/bin/env bash
# A stub delays the library's dependencies too, and puts them behind all that the program starts with.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

HERE=-Wl,-rpath,$ORIGIN
# changes CODE BEFORE AFTER
changes() {
    prints "$2" t/main
    refuses 1 elfisolate stub --only libtop.so t -o out --json
    json_is .error.code "$1"
    exits 0 elfisolate stub --only libtop.so t -o out --force
    same "$3" "$(out/main 2> /dev/null || true)"
    fresh
}
main() { shows t/main "$1" t/libtop.so t/libother.so "$HERE" -Wl,-rpath-link,t; }

# Two dependencies have one function.
giver t/libone.so f 1
giver t/libtwo.so f 2
taker t/libtop.so 'f()' t/libone.so "$HERE"
clib t/libother.so 'int other;' -Wl,--no-as-needed t/libtwo.so "$HERE"
main 'api()'
changes other-definition 1 2

clib t/libtop.so 'int level = 1; int api(void) { return level; }'
clib t/libother.so 'int level = 2;'
main 'api()'
changes other-definition 1 2

# A dependency overrides a hook of another's.
giver t/libone.so hook 2
clib t/libtwo.so 'int hook(void) { return 1; } int f(void) { return hook(); }'
taker t/libtop.so 0 t/libone.so "$HERE"
clib t/libother.so 'int f(void); int other(void) { return f(); }' t/libtwo.so "$HERE"
main 'api() + other()'
changes other-definition 2 1

clib t/libone.so '__thread char large[8192] __attribute__((tls_model("initial-exec"))); int f(void) { return ++large[5]; }'
taker t/libtop.so 'f()' t/libone.so "$HERE"
giver t/libother.so other 0
main 'api()'
changes static-tls 1 ''

# Its own block may be large if only another's is reached in that way.
clib t/libone.so '__thread int small = 7;'
clib t/libtop.so 'extern __thread int small __attribute__((tls_model("initial-exec"))); __thread char large[8192];
    int api(void) { return small + large[1]; }' t/libone.so "$HERE"
shows t/main 'api()' t/libtop.so "$HERE"
exits 0 elfisolate stub --only libtop.so t -o out
lazy_and_eager 7 out/main

fresh
giver libfast.so api 2
giver libtop.so api 1 -Wl,--auxiliary=libfast.so "$HERE"
refuses 1 elfisolate stub libtop.so
says 'is a filter'

clib libone.so 'int from_host(void); int f(void) { return from_host(); }'
taker libtop.so 'f()' libone.so "$HERE"
refuses 1 elfisolate stub --namespace libtop.so
says from_host
