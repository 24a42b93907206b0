#!/usr/bin/env bash
# libstdc++ itself calls a package's build of one member, and throws over the object. Nothing crashes.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

cat > table.cpp <<'EOF'
#include <random>
#include <stdexcept>
void std::random_device::_M_init(const std::string &) { throw std::runtime_error("random_device could not be read"); }
EOF
cat > trees.cpp <<'EOF'
#include <random>
extern "C" const char *api() try {
    std::random_device()();
    return nullptr;
} catch (...) {
    return "random_device could not be read";
}
EOF
cxxlib site/table/libtable.so table.cpp
cxxlib site/trees/libtrees.so -D_GLIBCXX_USE_CXX11_ABI=0 trees.cpp
package table LOCAL libtable.so
package trees LOCAL libtrees.so
echo 'lib.api.restype = ctypes.c_char_p' >> site/trees/__init__.py

exits 0 python3 -c 'import trees; assert not trees.lib.api()'
refuses 1 elfisolate fix --run -- python3 -c 'import table, trees; assert False'
says 'a reason of its own'

job=(python3 -c 'import table, trees; error = trees.lib.api(); assert not error, error.decode()')
exits 1 "${job[@]}"
exits 0 elfisolate fix --run -- "${job[@]}"
lazy_and_eager '' "${job[@]}"
