#!/usr/bin/env bash
source "$(dirname "$0")/_fixtures.sh"
source "$ROOT/tests/scenarios/distributions/_site.sh"

export PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=t
# keeps COMMAND...
keeps() {
    prints 7 "$@"
    exits 0 elfisolate hide --prefix widget_ --in-place t
    lazy_and_eager 7 "$@"
    same widget_open "$(exports_of_widgets t/libs/libcore.so)"
    fresh
}
# packages LIBS APP   The code of two distributions.
packages() {
    widgets t/libs/libcore.so
    mkdir t/app
    echo "$1" > t/libs/__init__.py
    echo "$2" > t/app/__init__.py
    manifests write-record t/libs-1.dist-info libs/{__init__.py,libcore.so}
    manifests write-record t/app-1.dist-info app/__init__.py
}
packages 'import ctypes; lib = ctypes.CDLL(__path__[0] + "/libcore.so")' 'from libs import lib; print(lib.widget_open())'
keeps python3 -c 'import app'
packages 'PATH = __path__[0] + "/libcore.so"' 'import ctypes, libs; print(ctypes.CDLL(libs.PATH).widget_open())'
keeps python3 -c 'import app'

for command in tool libexec/tool bin/tool-1.2; do
    widgets t/libs/libcore.so
    mkdir -p "$(dirname t/$command)"
    printf '#!/usr/bin/env python3\nimport ctypes; print(ctypes.CDLL("t/libs/libcore.so").widget_open())\n' > t/$command
    keeps python3 t/$command
done

widgets t/libs/libcore.so
mkdir app
echo 'import ctypes; print(ctypes.CDLL("t/libs/libcore.so").widget_open())' > app/__main__.py
python3 -m zipapp app --compress --python python3 -o t/app.pyz
keeps python3 t/app.pyz

# NumPy's attribute is no sign of ctypes.
packages 'def address(array): return array.ctypes.data + array.widget_open' ''
exits 0 elfisolate hide --prefix widget_ --in-place t
lacks 'stays exported'
fresh

# Java and Tcl work a library's name out, and a typelib or a manifest holds it.
giver t/libnative.so Java_Main_run 7
clib t/libtcltool1.2.so 'int Tcl_Eval(void); int Tcltool_Init(void) { return Tcl_Eval(); }'
giver t/libtyped.so.1 f 7
printf 'GOBJ\nMETADATA\r\n\032\4\0\0libtyped.so.1\0' > t/Typed-1.typelib
giver t/libplain.so.1 f 7
exits 0 elfisolate set-soname --suffix x t -o out
ls out/{libnative.so,libtcltool1.2.so,libtyped.so.1,libtyped-x.so.1,libplain-x.so.1} > /dev/null
[ ! -e out/libplain.so.1 ]
exits 0 elfisolate hide --all --allow-empty --in-place t/libtcltool1.2.so
same Tcltool_Init "$(exports t/libtcltool1.2.so)"
echo '{"ICD": {"library_path": "./libplain.so.1"}}' > t/plain.json
exits 0 elfisolate set-soname --suffix x --in-place t/libplain.so.1
same libplain-x.so.1 "$(readlink t/libplain.so.1)"
