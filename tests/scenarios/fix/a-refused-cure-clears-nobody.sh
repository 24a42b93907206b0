#!/usr/bin/env bash
# One module of a wheel links two releases of a toolkit. The old one runs its own checks on the new one's variable.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

cxxlib site/eda/libKit5.so -x c++ <(echo 'struct Widget { static int *mapper; }; int *Widget::mapper;')
cxxlib site/eda/libKit4.so -x c++ <(echo 'struct Widget { static int *mapper; }; static int one; int *Widget::mapper = &one;
    extern "C" int show() { return *Widget::mapper; }')
clib site/eda/libeda.so 'int show(void); int api(void) { return show() + 1; }' \
    -Wl,--no-as-needed,-rpath,"$ORIGIN" site/eda/lib{Kit5,Kit4}.so
package eda LOCAL libeda.so
job=(python3 -c 'import eda; eda.lib.api()')
exits 139 "${job[@]}"

# No originals can be kept, so every edit is refused.
touch site/.elfisolate-undo
refuses 1 elfisolate fix --run -- "${job[@]}"
says 'suspect eda: libKit5.so captures' 'another release or build'
