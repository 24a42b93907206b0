#!/usr/bin/env bash
# Copy relocations, a program's overrides, and inline code within one program are meant to bind across files.
source "$(dirname "$0")/../prelude.sh"

cat > x.cpp <<'EOF'
#include <cstdlib>
#include <vector>
inline int &shared() { static int n; return n; }
extern "C" int NAME() { std::vector<int> v; v.push_back(1); return RESULT; }
void *operator new(size_t n) { return malloc(n); }
EOF
for name in a b; do
    cxxlib lib$name.so x.cpp -DNAME=$name '-DRESULT=++shared()'
    cxxlib libstd$name.so x.cpp -DNAME=$name -DRESULT=0
done
kinds libk.so 1
gcc -no-pie -fno-PIE "$T/kinds/program.c" libk.so -Wl,-rpath,"$ORIGIN" -o copies
program overrides 'int dep_weak(void) { return 1; } int dep_function(void) { return 1; }' \
    "$T/kinds/program.c" -Wl,--no-as-needed libk.so liba.so libb.so -Wl,-rpath,"$ORIGIN"

exits 0 elfisolate check --strict --bindings copies
says $'libk.so\tcopies\tdep_data' $'libk.so\tcopies\tdep_function'
exits 0 elfisolate check --strict --bindings overrides
says $'overrides\tdep_function' $'liba.so\t_Z6sharedv'
exits 0 elfisolate check --strict --bindings libstda.so libstdb.so
says $'libstdb.so\tlibstda.so\t_ZNSt6vector'

# Two libraries that no program links together are not meant to share a variable.
exits 1 elfisolate check liba.so libb.so
says 'shared()'
