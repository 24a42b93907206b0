#!/usr/bin/env bash
# Its templates have the same names under both ABIs of std::string, and other layouts.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/check/_cures.sh"

opener
for abi in 0 1; do
    cxxlib "lib$abi.so" -D_GLIBCXX_USE_CXX11_ABI=$abi -xc++ - <<< "#include <regex>
        extern \"C\" int match$abi() { return std::regex_match(\"abbc\", std::regex(\"a(b+)c\")); }"
done
use=(./opener global=./lib0.so local=./lib1.so match0 match1)
fails timeout 5 "${use[@]}"

exits 1 elfisolate check opener --global lib0.so --local lib1.so
says 'two ABIs of std::string' __detail
each_cure_works '1 1' elfisolate check opener --global lib0.so --local lib1.so -- "${use[@]}"
