#!/usr/bin/env bash
# An exact C++ name matches only if we demangle as ld does, so one that matches nothing is reported.
source "$(dirname "$0")/../prelude.sh"

cat > x.cpp <<'EOF'
namespace n {
void f(decltype(nullptr)) {}
void other() {}
template <class T> int &count() { static int x; return x; }
template int &count<int>();
}
EOF
echo '{ global: extern "C++" { "n::f(decltype(nullptr))"; n::count*; "n::absent()"; }; local: *; };' > script
cxxlib libx.so x.cpp
cxxlib relinked.so x.cpp -Wl,--version-script=script

exits 0 elfisolate apply-script script libx.so
says "1 C++ name that no export has, such as \`n::absent()\`"
diff <(exports relinked.so) <(exports isolated/libx.so)
