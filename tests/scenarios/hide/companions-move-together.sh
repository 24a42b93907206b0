#!/usr/bin/env bash
# A static goes with its guard, a vtable with its typeinfo, and a thread_local with its initialiser.
source "$(dirname "$0")/../prelude.sh"

hidden_by() {
    elfisolate hide "$@" libx.so > /dev/null
    LC_ALL=C comm -23 <(exports libx.so) <(exports isolated/libx.so) | xargs
}

cxxlib libx.so -DID=1 "$T/kinds/kinds.cpp"
prints '_ZGVZN3dep4onceEvE5value _ZZN3dep4onceEvE5value' hidden_by --match _ZZN3dep4onceEvE5value
prints '_ZTIN3dep4BaseE _ZTSN3dep4BaseE _ZTVN3dep4BaseE' hidden_by --match 'vtable for dep::Base'
prints '_ZN3dep9perThreadE _ZTHN3dep9perThreadE' hidden_by --match _ZTHN3dep9perThreadE
exits 0 hidden_by --prefix dep:: --keep _ZTIN3dep7FailureE
lacks _ZTVN3dep7FailureE
