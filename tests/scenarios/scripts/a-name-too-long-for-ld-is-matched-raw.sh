#!/usr/bin/env bash
# ld does not demangle a name of more than 1,024 bytes, so `extern "C++"` misses it.
source "$(dirname "$0")/../prelude.sh"

for length in 1013 1014 1015 1016; do
    echo "namespace ns { int $(printf "%${length}s" | tr ' ' x); }"
done > x.cpp
echo '{ global: extern "C++" { ns::*; }; local: *; };' > script
cxxlib libx.so x.cpp
cxxlib relinked.so x.cpp -Wl,--version-script=script
same 1 "$(exports relinked.so | wc -l)"

elfisolate apply-script script libx.so
prints "$(exports relinked.so)" exports isolated/libx.so
