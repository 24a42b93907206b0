#!/usr/bin/env bash
# An old linker exports a weak function of libstdc++ as the address 0, which then fills a vtable of libstdc++.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

cat > old.s <<'EOF'
.weak _ZNKSt5ctypeIcE8do_widenEPKcS2_Pc
.set _ZNKSt5ctypeIcE8do_widenEPKcS2_Pc, 0
.section .note.GNU-stack, "", @progbits
EOF
cat > new.cpp <<'EOF'
#include <locale>
extern "C" int api() {
    char to;
    const char from = 4;
    std::use_facet<std::ctype<char>>(std::locale::classic()).widen(&from, &from + 1, &to);
    return to;
}
EOF
cxxlib site/old/libold.so old.s -Wl,--no-as-needed -lstdc++
cxxlib site/new/libnew.so new.cpp
package old LOCAL libold.so
package new LOCAL libnew.so

prints 4 python3 -c 'import new; print(new.lib.api())'
job=(python3 -c 'import old, new; print(new.lib.api())')
exits 139 "${job[@]}"
exits 0 elfisolate fix --run -- "${job[@]}"
lazy_and_eager 4 "${job[@]}"
