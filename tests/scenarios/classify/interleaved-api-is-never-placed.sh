#!/usr/bin/env bash
# A library's own names lie in the midst of LLVM's, as after LTO. Their place must not make them LLVM's.
source "$(dirname "$0")/../prelude.sh"

source_text() {
    # With errs(), the body counts as a real LLVM.
    echo 'namespace llvm { int errs() { return 0; } }'
    for n in {0..2999}; do
        echo "namespace llvm { int d$n = $n; int f$n() { return d$n; } }"
        case $((n % 400)) in
            100) echo "extern \"C\" int own_c$n() { return $n; }" ;;
            130) echo "int own_global$n(int) { return $n; }" ;;
            200) echo "int own_data$n = $n;" ;;
            300) echo "namespace own { int scoped$n() { return $n; } int variable$n = 1; }" ;;
        esac
    done
}

keeps_its_own() {
    cxxlib libx.so "$@"
    elfisolate hide --origin llvm libx.so
    prints "$(exports libx.so | grep own)" exports isolated/libx.so
}

source_text > all.cpp
grep -v own_c all.cpp > only-cxx.cpp
awk '!/own/ || /scoped1500/' all.cpp > only-one.cpp
keeps_its_own all.cpp -O0
keeps_its_own all.cpp -O1 -flto
keeps_its_own only-cxx.cpp -O0
keeps_its_own only-one.cpp -O0
