#!/usr/bin/env bash
# Cython keeps a module's names as C strings (3.0), deflated (3.2) or in a format of its own (3.3).
source "$(dirname "$0")/_fixtures.sh"

fetch CYTHONS cython
export PYTHONPATH=t
include=$(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')
need "$include/Python.h"

# module NAME CODE FLAG...   A row of ones and zeros in front of its names looks like the start of a packed table.
module() {
    printf '%s\n' "$2" "texts = [$(printf '"the text of number %s", ' {1..60})]" > "$1.py"
    PYTHONPATH=$CYTHONS/$version python3 -m cython -3 "$1.py"
    echo 'const int slots[64] = {-1};' > row.h
    gcc -w -shared -fPIC -I"$include" -include row.h "$1.c" -o "t/pkg/$1.so" "${@:3}"
    [ "$version" = 3.0 ] || same 0 "$(count -a 'text of number 59' "t/pkg/$1.so")"
}
libraries() {
    fresh
    widgets t/pkg/lib/libwidget.so
    clib t/pkg/lib/libuser.so 'int widget_open(void); int api(void) { return widget_open(); }' t/pkg/lib/libwidget.so "$HERE"
}
survives() {
    prints 7 python3 -c 'import pkg.caller'
    cp -a t private
    exits 0 elfisolate hide --private 'libwidget*' --in-place private
    PYTHONPATH=private lazy_and_eager 7 python3 -c 'import pkg.caller'
    exits 0 elfisolate hide --prefix widget_ --in-place t
    lazy_and_eager 7 python3 -c 'import pkg.caller'
    same widget_open "$(exports_of_widgets t/pkg/lib/libwidget.so)"
}
OPENING='import ctypes, pkg; lib = ctypes.PyDLL(pkg.__path__[0] + "/lib/lib%s.so" % "widget".strip(pkg.__name__[:0]))'
CALLING='from pkg.loader import lib; print(lib.widget_open())'

version=3.0
libraries
module caller "$OPENING; print(lib.widget_open())"
survives

version=3.2
libraries
module loader "$OPENING"
echo "$CALLING" > t/pkg/caller.py
survives

version=3.3
libraries
echo "$OPENING" > t/pkg/loader.py
module caller "$CALLING" -DPy_LIMITED_API=0x030b0000
survives

# As in h5py, a module that links to the library only talks of ctypes.
libraries
module caller '"Give ctypes.CDLL(widget).widget_open the address."' -Wl,--no-as-needed t/pkg/lib/libwidget.so "$HERE/lib"
exits 0 elfisolate hide --prefix widget_ --in-place t
same '' "$(exports_of_widgets t/pkg/lib/libwidget.so)"
