#!/usr/bin/env bash
# An old wheel exports its own std::call_once, and libstdc++ takes that wheel's variables.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

cat > old.cpp <<'EOF'
namespace std { __thread void *__once_callable; __thread void (*__once_call)(); }
extern "C" void __once_proxy() { std::__once_call(); }
EOF
cat > new.cpp <<'EOF'
#include <mutex>
extern "C" int api() { static std::once_flag flag; int n = 0; std::call_once(flag, [&] { n = 4; }); return n; }
EOF
cxxlib site/old/libold.so old.cpp -Wl,--no-as-needed -lstdc++
cxxlib site/new/libnew.so new.cpp
package old LOCAL libold.so
package new LOCAL libnew.so

prints 4 python3 -c 'import new; print(new.lib.api())'
job=(python3 -c 'import old, new; print(new.lib.api())')
exits 139 "${job[@]}"
exits 0 elfisolate fix --run -- "${job[@]}"
says 'libold.so exports' 'of libstdc++.so.6, which then uses those'
lazy_and_eager 4 "${job[@]}"
same 0 "$(exports site/old/libold.so | count once)"
