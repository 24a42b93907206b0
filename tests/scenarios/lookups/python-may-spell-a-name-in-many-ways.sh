#!/usr/bin/env bash
# A library's name in parts, code above the input, compiled code alone, and escapes.
source "$(dirname "$0")/_fixtures.sh"

export PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=t
# package CODE   It has ctypes, and `lib` is the folder of its libraries.
package() {
    fresh
    widgets t/pkg/lib/libwidget-core.so
    clib t/pkg/lib/libuser.so 'int widget_open(void); int api(void) { return widget_open(); }' t/pkg/lib/libwidget-core.so "$HERE"
    printf 'import ctypes, glob\nlib = __path__[0] + "/lib/"\n%s\n' "$1" > t/pkg/__init__.py
    prints 7 python3 -c 'import pkg'
}

for name in '"lib%s.so" % "widget-core"' 'glob.glob("*widget-core.so", root_dir=lib)[0]'; do
    package "print(ctypes.CDLL(lib + $name).widget_open())"
    exits 0 elfisolate hide --private 'libwidget*' --in-place t
    lazy_and_eager 7 python3 -c 'import pkg'
done

# keeps_one INPUT
keeps_one() {
    exits 0 elfisolate hide --prefix widget_ --in-place "$1"
    lazy_and_eager 7 python3 -c 'import pkg'
    same widget_open "$(exports_of_widgets t/pkg/lib/libwidget-core.so)"
}
opened='ctypes.CDLL(lib + "libwidget-core.so")'
package "print($opened.widget_open())"
keeps_one t/pkg/lib

package "print($opened.widget_open())"
python3 -m compileall -qb t
rm t/pkg/__init__.py
keeps_one t

package "print(${opened}['\\x23widget_open'[1:]]())"
keeps_one t

# A comment looks nothing up.
package "# It calls widget_inner.
print($opened.widget_open())"
keeps_one t
