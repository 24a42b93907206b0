#!/usr/bin/env bash
source "$(dirname "$0")/_fixtures.sh"

while read -r file text; do
    widgets t/libwidgets.so
    echo "$text" > "t/$file"
    exits 0 elfisolate hide --prefix widget_ t -o out
    same widget_open "$(exports_of_widgets out/libwidgets.so)"
    fresh
done << 'END'
Widgets.jl open() = ccall((:widget_open, libwidgets), Cint, ())
widgets.lua ffi.cdef[[int widget_open(void);]]
widgets.rb attach_function :widget_open, [], :int
widgets.scm (load-extension "libwidgets" "widget_open")
window.ui <signal name="clicked" handler="widget_open"/>
widgets.pth import ctypes; ctypes.CDLL("libwidgets.so").widget_open()
END

# Perl calls the function that is named after the module, and the JVM those of its native methods.
clib t/auto/Acme/Acme.so 'void boot_Acme(void) {} void boot_sector(void) {} void Java_Acme_open(void) {}'
echo 'package Acme; require XSLoader; XSLoader::load("Acme"); 1;' > t/Acme.pm
exits 0 elfisolate hide --all t -o out
prints 7 perl -Iout -MAcme -e 'print 7'
same 'Java_Acme_open boot_Acme' "$(exports out/auto/Acme/Acme.so | xargs)"

# PyGObject calls what a typelib describes.
fresh
widgets t/lib/libwidgets.so
printf 'GOBJ\nMETADATA\r\n\032\4\0\0libwidgets.so\0open\0widget_open\0' > t/Widgets-1.typelib
exits 0 elfisolate hide --prefix widget_ t -o out
same widget_open "$(exports_of_widgets out/lib/libwidgets.so)"

# A letter in ctypes' own code names no library.
fresh
giver t/libz.so.1 f 1
echo 'import ctypes; _type_ = "z"' > t/types.py
exits 0 elfisolate set-soname --suffix x t -o letter
[ ! -e letter/libz.so.1 ]
echo 'import ctypes.util; ctypes.util.find_library("z")' > t/types.py
exits 0 elfisolate set-soname --suffix x t -o found
same libz-x.so.1 "$(readlink found/libz.so.1)"

# Nor does the name of a module, or what cffi is to link to as it builds.
fresh
giver t/libzmq.so.5 f 1
echo 'backends = ("zmq.backend.cython", "zmq.backend.cffi"); load(backends)' > t/backend.py
echo 'import cffi; cffi.FFI().set_source("_zmq", "", libraries=["zmq"])' > t/build.py
exits 0 elfisolate set-soname --suffix x t -o module
[ ! -e module/libzmq.so.5 ]

# Nor does a Lua script that opens nothing, or what Debian's lintian reads.
fresh
giver t/lib/libluajit.so.2 f 1
mkdir -p t/share/lintian/overrides
echo 'hardening-no-fortify-functions libluajit.so.2' > t/share/lintian/overrides/luajit
echo 'ffi.cdef[[typedef int word;]] print("luajit -b")' > t/share/bcsave.lua
exits 0 elfisolate set-soname --suffix x t -o out
same libluajit-x.so.2 "$(ls out/lib)"
