#!/usr/bin/env bash
# Real C++ and Rust libraries, and a file of rare constructs. Each name is held against c++filt's spelling of it.
source "$(dirname "$0")/../prelude.sh"
slow
need clang++ rustc

# Names that c++filt leaves mangled are passed over.
agrees() {
    exits 0 elfisolate inspect --list --json "$1"
    json '.files[0].symbols[] | [.name, .demangled // .name] | join("\t")' > ours
    cut -f1 ours | c++filt --no-verbose | paste ours - | awk -F'\t' '$1 != $3' > compared
    [ "$(wc -l < compared)" -ge "$2" ] || fail "$1 has few mangled names"
    awk -F'\t' '$2 != $3' compared > wrong
    prints '' head wrong
}

for compiler in g++ clang++; do
    CXX=$compiler cxxlib librare.so -std=c++20 -w "$T/names/rare.cpp"
    agrees librare.so 300
done
for mangling in '' -Csymbol-mangling-version=v0; do
    rustc --crate-type=dylib -Cprefer-dynamic $mangling "$T/names/mycrate.rs"
    agrees libmycrate.so 8
done
agrees "$(g++ -print-file-name=libstdc++.so.6)" 5000
agrees "$(llvm-config --libfiles)" 30000
