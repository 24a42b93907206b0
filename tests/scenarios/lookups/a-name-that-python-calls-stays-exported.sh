#!/usr/bin/env bash
# ctypes, in a folder and in each kind of archive.
source "$(dirname "$0")/_fixtures.sh"

need python3 zip unzip
widgets t/pkg/libwidgets.so
cat > t/pkg/__init__.py <<'PY'
import ctypes, os
print(ctypes.CDLL(os.path.join(os.path.dirname(__file__), "libwidgets.so")).widget_open())
PY
works() {
    prints 7 env PYTHONPATH="$1" python3 -B -c 'import pkg'
    same widget_open "$(exports_of_widgets "$1/pkg/libwidgets.so")"
}
exits 0 elfisolate hide --match widget_open t -o broken
fails env PYTHONPATH=broken python3 -B -c 'import pkg'

exits 0 elfisolate hide --prefix widget_ t -o folder
says 'stays exported' __init__.py
works folder

tar czf t.tar.gz -C t .
(cd t && zip -qr ../t.zip .)
exits 0 elfisolate hide --prefix widget_ --in-place t.tar.gz
exits 0 elfisolate hide --prefix widget_ --in-place t.zip
mkdir tar && tar xf t.tar.gz -C tar
unzip -q t.zip -d zip
works tar
works zip

# A name that follows neither a dot nor a quote, a command with no .py, and a file name that is completed.
fresh
widgets t/lib/libwidgets.so
clib t/lib/libuser.so 'extern int version; int api(void) { return version; }' t/lib/libwidgets.so "$HERE"
mkdir t/bin
cat > t/bin/tool <<'PY'
#!/usr/bin/env python3
import ctypes
for name in """
    widget_open
""".split():
    print(getattr(ctypes.CDLL("t/lib/libwidgets" + ".so"), name)())
PY
prints 7 python3 t/bin/tool
exits 0 elfisolate hide --private 'libwidgets*' --in-place t
prints 7 python3 t/bin/tool
