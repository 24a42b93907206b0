#!/usr/bin/env bash
# libu.so and its dependency share an inline function's static, which ends if only one of them is edited.
source "$(dirname "$0")/../prelude.sh"

inline='namespace foo { inline int &n() { static int v; return v; } }'
cxxlib libcore.so -xc++ - <<< "$inline int core() { return foo::n(); }"
cxxlib libu.so -xc++ - -xnone libcore.so -Wl,-rpath,"$ORIGIN" \
    <<< "$inline int core(); int api() { foo::n() = 5; return core(); }"

exits 0 elfisolate hide --prefix foo:: libu.so
says 'no longer shares foo::n()::v with libcore.so'
exits 0 elfisolate rename --prefix foo:: libu.so libcore.so
lacks 'foo::n()'
exits 0 elfisolate hide --prefix foo:: libu.so libcore.so
lacks 'foo::n()'
