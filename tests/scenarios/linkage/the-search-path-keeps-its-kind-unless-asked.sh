#!/usr/bin/env bash
# RPATH stays RPATH, a new search path is a RUNPATH, and the old text does not stay behind in the file.
source "$(dirname "$0")/../prelude.sh"

path_after() {
    elfisolate set-runpath "$@" -o out.so > /dev/null
    readelf -d out.so | sed -n 's/.*(\(R.*PATH\)).*\[\(.*\)\]/\1 \2/p'
}

kinds old.so 1 -Wl,--disable-new-dtags,-rpath,/a:/build/b
kinds none.so 1
prints 'RPATH /x' path_after --set /x old.so
prints 'RPATH /a:/build/b:/c' path_after --add /c --add /a old.so
prints 'RPATH /a' path_after --remove '/build/*' old.so
prints 'RUNPATH /a:/build/b' path_after --runpath old.so
prints '' path_after --clear old.so
prints 'RUNPATH /x' path_after --add /x none.so
prints 'RPATH /x' path_after --set /x --rpath none.so

path_after --set "/$(seq -s/ 20)" old.so
prints 0 count /build/b out.so
