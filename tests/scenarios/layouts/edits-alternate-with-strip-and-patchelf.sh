#!/usr/bin/env bash
# Our output is their input, and theirs is ours.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/layouts/_growing.sh"
need eu-strip llvm-strip
fetch TOOLS tools

patchelf=$TOOLS/env/bin/patchelf

alternates_with() {
    grow in.so out.so
    "$@" out.so
    works out.so
    elfisolate set-runpath --set "/$(seq -s/ 90)" --in-place out.so
    works out.so
    "$@" out.so
    works out.so
}

grows_after_patchelf() {
    "$patchelf" "$@" in.so
    grow in.so out.so
    lint in.so out.so
    works out.so
}

with_rival
kinds in.so 1 -g
alternates_with strip
alternates_with eu-strip
alternates_with llvm-strip
alternates_with "$patchelf" --set-rpath "/$(seq -s/ 40)"
grows_after_patchelf --set-rpath "/$(seq -s/ 40)"
grows_after_patchelf --add-needed libm.so.6
grows_after_patchelf --set-soname "lib$(seq -s- 30).so"
