#!/usr/bin/env bash
# make_shared<foo::X> is std's by name, but holds foo::X's destructor, which differs between the two builds.
source "$(dirname "$0")/../prelude.sh"

opener
for n in 1 2; do
    mkdir $n
    cat > $n/foo.h <<EOF
#include <memory>
extern int seen$n;
namespace foo { struct X { ~X() { seen$n = $n; } }; }
EOF
    cxxlib $n/libdep$n.so -O2 -include $n/foo.h -xc++ - \
        <<< "int seen$n; int dep$n() { std::make_shared<foo::X>(); return seen$n; }"
    cxxlib $n/mod.so -O2 -include $n/foo.h -xc++ - -xnone $n/libdep$n.so -Wl,-rpath,"$ORIGIN" \
        <<< "int dep$n(); extern \"C\" int api() { std::make_shared<foo::X>(); return dep$n(); }"
done
lazy_and_eager 0 ./opener global=1/mod.so local=2/mod.so api
exits 1 elfisolate check --strict 1/mod.so 2/mod.so
says foo::X

elfisolate hide --private 'libdep*' 2/mod.so
elfisolate check --strict 1/mod.so isolated/mod.so
lazy_and_eager 2 ./opener global=1/mod.so local=isolated/mod.so api
