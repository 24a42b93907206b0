#!/usr/bin/env bash
# Cython keeps a module's names as C strings (3.0), deflated (3.2) or in a format of its own (3.3).
source "$(dirname "$0")/_fixtures.sh"

fetch CYTHONS cython
export PYTHONPATH=t
include=$(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')
need "$include/Python.h"

# module NAME CODE
module() {
    printf '%s\n' "$2" "texts = [$(printf '"the text of number %s", ' {1..60})]" > "$1.py"
    PYTHONPATH=$CYTHONS/$version python3 -m cython -3 "$1.py"
    gcc -w -shared -fPIC -I"$include" "$1.c" -o "t/pkg/$1.so"
}

for version in 3.0 3.2 3.3; do
    fresh
    widgets t/pkg/lib/libwidget.so
    clib t/pkg/lib/libuser.so 'int widget_open(void); int api(void) { return widget_open(); }' t/pkg/lib/libwidget.so "$HERE"
    opening='import ctypes; lib = ctypes.CDLL("t/pkg/lib/libwidget" + ".so" * len([1]))'
    if [ $version = 3.3 ]; then
        module loader "$opening"
        opening='from pkg.loader import lib'
    fi
    module caller "$opening; print(lib.widget_open())"
    [ $version = 3.0 ] || same 0 "$(count -a 'text of number 59' t/pkg/caller.so)"
    prints 7 python3 -c 'import pkg.caller'

    for edit in '--prefix widget_' '--private libwidget*'; do
        cp -a t before
        read -ra words <<< "$edit"
        exits 0 elfisolate hide "${words[@]}" --in-place t
        lazy_and_eager 7 python3 -c 'import pkg.caller'
        same widget_open "$(exports_of_widgets t/pkg/lib/libwidget.so)"
        rm -r t
        mv before t
    done
done
