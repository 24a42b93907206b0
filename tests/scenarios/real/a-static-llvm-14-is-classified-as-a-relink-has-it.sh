#!/usr/bin/env bash
# libhost.so has one function of its own. All else is LLVM's, or the C++ runtime's.
source "$(dirname "$0")/../prelude.sh"
fetch STATIC host

runtime='^_Z(T[VTIS]|GV)?Z?(N[KRO]*)?(S[tabsiod]|9__gnu_cxx)'

elfisolate hide --origin llvm "$STATIC/libhost.so"
same "$(size "$STATIC/libhost.so")" "$(size isolated/libhost.so)"
same host_compile "$(exports isolated/libhost.so | awk -v runtime="$runtime" '$0 !~ runtime || /4llvm/')"

# Given the archives, the result is exactly that of --exclude-libs.
mapfile -t archives < "$STATIC/archives.txt"
elfisolate hide "${archives[@]/#/--like=}" "$STATIC/libhost.so"
diff <(exports "$STATIC/libhost-excluded.so") <(exports isolated/libhost.so)
