#!/usr/bin/env bash
# In both manglings, a crate's prefix takes its trait impls too, and `extern "C++"` sees what ld shows it.
source "$(dirname "$0")/../prelude.sh"
need rustc

demangled() { exports "$1" | c++filt --no-verbose; }

echo '{ global: extern "C++" { mycrate::api; mycrate::inner::*; *Display*; }; local: *; };' > script
for mangling in '' -Csymbol-mangling-version=v0; do
    rustc --crate-type=lib --emit=obj -Crelocation-model=pic $mangling "$T/names/mycrate.rs"
    lib libmycrate.so mycrate.o
    exits 0 demangled libmycrate.so
    says '<u32 as mycrate::Named>::name' 'mycrate::Plain as core::fmt::Display>::fmt' 'mycrate::Plain>' mycrate::api

    elfisolate hide --prefix mycrate:: libmycrate.so
    exits 0 demangled isolated/libmycrate.so
    lacks mycrate

    elfisolate hide --prefix mycrate::inner:: libmycrate.so
    exits 0 demangled isolated/libmycrate.so
    lacks mycrate::inner
    says mycrate::api

    lib relinked.so mycrate.o -Wl,--version-script=script
    elfisolate apply-script script libmycrate.so
    prints "$(exports relinked.so)" exports isolated/libmycrate.so
    says 3api 6helper 3fmt
done
