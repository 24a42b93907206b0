#!/usr/bin/env bash
# Only an inline table crosses. It is a fault if its bytes differ, and a warning if not.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

table() {
    cxxlib "site/$1/lib$1.so" -O2 -xc++ - <<< "namespace llvm { inline const int *sizes() { static const int all[] = {$2, 2}; return all; } }
        extern \"C\" int api() { const int *volatile all = llvm::sizes(); return *all; }"
    package "$1" LOCAL "lib$1.so"
}
table a 14
table b 22
prints '14 14' python3 -c 'import a, b; print(a.lib.api(), b.lib.api())'
exits 1 elfisolate check --local site/a/liba.so --local site/b/libb.so
table b 14
exits 0 elfisolate check --local site/a/liba.so --local site/b/libb.so
says '1 warning'
